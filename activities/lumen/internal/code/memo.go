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

// Chain counts the calls of Follow that are in progress. At most Limit may be.
type Chain struct{ Limit, length int }

// Follow is Get for work that may lead to other keys. If the work leads back to its own key,
// that inner call gives circular. If the chain is at its limit, Follow gives tooLong and keeps nothing.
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
