package provider

import (
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// tokens is a count as the CLIs report it. in includes the cached ones.
type tokens struct {
	in, out, cacheRead, cacheWrite int64
}

func (t tokens) usage() step.Usage {
	return step.Usage{TokensIn: &t.in, TokensOut: &t.out, CacheRead: &t.cacheRead, CacheWrite: &t.cacheWrite}
}

// estimate prices usage by the settings, or returns nil if they have no price for it.
func estimate(c Call, u step.Usage) *float64 {
	if rate := c.Pricing[string(config.Copilot)].RequestRate; rate > 0 && u.PremiumRequests != nil {
		multiplier, ok := c.Pricing[string(config.Copilot)].Multipliers[c.Model.Model]
		if !ok {
			multiplier = 1
		}
		return new(*u.PremiumRequests * rate * multiplier)
	}
	price, priced := c.Pricing[c.Model.Model]
	if !priced || u.TokensIn == nil {
		return nil
	}
	fresh := *u.TokensIn - *u.CacheRead - *u.CacheWrite
	return new((float64(fresh)*price.Input + float64(*u.TokensOut)*price.Output +
		float64(*u.CacheRead)*price.CacheRead + float64(*u.CacheWrite)*price.CacheWrite) / 1e6)
}

// since takes what is already counted away from a session's running totals.
func since(total, counted step.Usage) step.Usage {
	if total.TokensIn != nil && counted.TokensIn != nil && *total.TokensIn < *counted.TokensIn {
		return total // the CLI has begun counting again
	}
	return step.Usage{
		TokensIn:        less(total.TokensIn, counted.TokensIn),
		TokensOut:       less(total.TokensOut, counted.TokensOut),
		CacheWrite:      less(total.CacheWrite, counted.CacheWrite),
		CacheRead:       less(total.CacheRead, counted.CacheRead),
		PremiumRequests: less(total.PremiumRequests, counted.PremiumRequests),
		CostUSD:         less(total.CostUSD, counted.CostUSD),
	}
}

func less[N int64 | float64](a, b *N) *N {
	if a == nil || b == nil {
		return a
	}
	return new(max(*a-*b, 0))
}

// ReportsCost reports whether calls to the model will come with a cost.
func ReportsCost(model config.Role, pricing map[string]config.Price) bool {
	_, priced := pricing[model.Model]
	switch model.Provider {
	case config.Anthropic:
		return true
	case config.Command:
		return false
	case config.Copilot:
		return priced || pricing[string(config.Copilot)].RequestRate > 0
	}
	return priced
}
