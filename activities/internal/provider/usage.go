package provider

import (
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// tokens are a call's token counts. in includes the cached tokens.
type tokens struct {
	in, out, cacheRead, cacheWrite int64
}

func (t tokens) usage() step.Usage {
	return step.Usage{TokensIn: &t.in, TokensOut: &t.out, CacheRead: &t.cacheRead, CacheWrite: &t.cacheWrite}
}

// billing says how the cost of a provider's calls is found.
type billing int

const (
	// byToken prices the CLI's token counts by the model's [pricing] table.
	byToken billing = iota
	// byRequest prices premium requests by the [pricing] table named after the provider. Without that table,
	// tokens are priced instead.
	byRequest
	// reportedCost is for a CLI that prints the cost itself.
	reportedCost
	// noUsage is for a program that reports nothing to price.
	noUsage
)

// estimate returns the cost of the usage, or nil if the settings have no price for it.
func estimate(c Call, u step.Usage) *float64 {
	if perRequest := c.Pricing[string(c.Model.Provider)]; perRequest.RequestRate > 0 && u.PremiumRequests != nil {
		// The CLI has already multiplied the count of premium requests by the model's multiplier.
		return new(*u.PremiumRequests * perRequest.RequestRate)
	}
	price, priced := c.Pricing[c.Model.Model]
	if !priced || u.TokensIn == nil {
		return nil
	}
	fresh := *u.TokensIn - *u.CacheRead - *u.CacheWrite
	return new((float64(fresh)*price.Input + float64(*u.TokensOut)*price.Output +
		float64(*u.CacheRead)*price.CacheRead + float64(*u.CacheWrite)*price.CacheWrite) / 1e6)
}

// since returns a session's running totals less what earlier calls have counted.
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
	switch adapters[model.Provider].billing {
	case byToken:
		return priced
	case byRequest:
		return priced || pricing[string(model.Provider)].RequestRate > 0
	case reportedCost:
		return true
	case noUsage:
	}
	return false
}
