package code

// Memo keeps the result of some work for each key. Its zero value is ready to use.
type Memo[K comparable, V any] map[K]V

// Get returns the result for a key, calling work only the first time.
func (m *Memo[K, V]) Get(key K, work func() V) V {
	if *m == nil {
		*m = Memo[K, V]{}
	}
	if _, known := (*m)[key]; !known {
		(*m)[key] = work()
	}
	return (*m)[key]
}

// Chain limits recursion by counting the nested calls of Memo.Follow, of which at most Limit are allowed.
type Chain struct{ Limit, length int }

// Follow is like Get, for work that may recursively look up other keys. A recursive lookup of the same key
// returns circular. If c is at its depth limit, Follow returns tooLong and caches nothing.
func (m *Memo[K, V]) Follow(c *Chain, key K, circular, tooLong V, work func() V) V {
	if _, known := (*m)[key]; !known && c.length >= c.Limit {
		return tooLong
	}
	return m.Get(key, func() V {
		(*m)[key] = circular
		c.length++
		defer func() { c.length-- }()
		return work()
	})
}
