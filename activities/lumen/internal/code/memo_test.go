package code

import "testing"

func TestFollowEndsCyclesAndLongChains(t *testing.T) {
	var memo Memo[int, string]
	chain := Chain{Limit: 3}
	next := map[int]int{1: 2, 2: 1, 10: 11, 11: 12, 12: 13}
	calls := 0
	var follow func(key int) string
	follow = func(key int) string {
		return memo.Follow(&chain, key, "circular", "too long", func() string {
			calls++
			if to, ok := next[key]; ok {
				return follow(to)
			}
			return "end"
		})
	}
	for _, c := range []struct {
		key, calls int
		want       string
	}{{1, 2, "circular"}, {2, 0, "circular"}, {10, 3, "too long"}, {13, 1, "end"}} {
		calls = 0
		if got := follow(c.key); got != c.want || calls != c.calls {
			t.Errorf("key %d gives %q after %d calls", c.key, got, calls)
		}
	}
}
