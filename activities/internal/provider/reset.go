package provider

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// shortLimit is the longest wait that counts as a transient error rather than as a usage limit.
const shortLimit = 2 * time.Minute

var (
	delayText  = regexp.MustCompile(`(?i)(?:(?:retry|try again|resets?) (?:in|after)|wait) ((?:[\d.]+ ?[a-z]+(?:,| and)? ?)+)`)
	delayPart  = regexp.MustCompile(`([\d.]+) ?(ms|mil|d|h|min|m\b|s)`)
	delayUnits = map[string]time.Duration{
		"ms": time.Millisecond, "mil": time.Millisecond, "s": time.Second, "m": time.Minute, "min": time.Minute,
		"h": time.Hour, "d": 24 * time.Hour,
	}
	letterThenDigit = regexp.MustCompile(`([a-z])(\d)`)
	longQuota       = regexp.MustCompile(`(?i)daily|per.?day`)
	clockText       = regexp.MustCompile(`(?i)(?:try again|resets?)(?: at| on)? ` +
		`(?:([a-z]{3})[a-z]* (\d+)[a-z]*,? (?:(\d{4}),? )?(?:at )?)?(\d+)(:\d\d)? ?([ap]m)(?: \(([\w/+-]+)\))?`)
)

// withReset fills in f.ResetsAt from the wait or the time that the fault's message states. The length of a
// wait also decides between a usage limit and a transient error, since providers word both alike.
func withReset(f step.Fault, now time.Time) step.Fault {
	if !f.ResetsAt.IsZero() || (f.Kind != step.UsageLimit && f.Kind != step.Transient) {
		return f
	}
	switch delay := statedDelay(f.Message); {
	case delay > shortLimit:
		f.Kind, f.ResetsAt = step.UsageLimit, now.Add(delay).UTC()
	case delay > 0 && !longQuota.MatchString(f.Message): // Google suggests a few seconds for a daily quota too
		f.Kind, f.ResetsAt = step.Transient, now.Add(delay).UTC()
	case f.Kind == step.UsageLimit:
		f.ResetsAt = statedTime(f.Message, now)
	}
	return f
}

// statedDelay returns the wait in a message such as "retry in 2.5s" or "wait 9 hours 44 minutes", or zero.
func statedDelay(message string) (delay time.Duration) {
	m := delayText.FindStringSubmatch(message)
	if m == nil {
		return 0
	}
	for _, part := range delayPart.FindAllStringSubmatch(letterThenDigit.ReplaceAllString(strings.ToLower(m[1]), "$1 $2"), -1) {
		n, _ := strconv.ParseFloat(part[1], 64)
		delay += time.Duration(n * float64(delayUnits[part[2]]))
	}
	return delay
}

// statedTime returns the time in a message such as "resets 3pm (UTC)" or "try again at Mar 12th, 2026
// 9:00 AM", or the zero time. What the message leaves out is taken from now.
func statedTime(message string, now time.Time) time.Time {
	m := clockText.FindStringSubmatch(message)
	if m == nil {
		return time.Time{}
	}
	month, day, year, clock, zoneName := m[1], m[2], m[3], m[4]+cmp.Or(m[5], ":00")+strings.ToUpper(m[6]), m[7]
	if zone, err := time.LoadLocation(zoneName); zoneName != "" && err == nil {
		now = now.In(zone)
	}
	text := strings.Join([]string{cmp.Or(month, now.Format("Jan")), cmp.Or(day, now.Format("2")), cmp.Or(year, now.Format("2006")), clock}, " ")
	at, err := time.ParseInLocation("Jan 2 2006 3:04PM", text, now.Location())
	if err != nil {
		return time.Time{}
	}
	at = at.Add(time.Minute) // the seconds are left out, so round up
	switch {
	case month == "" && at.Before(now.Add(-time.Hour)):
		at = at.AddDate(0, 0, 1)
	case year == "" && at.Before(now.AddDate(0, -1, 0)):
		at = at.AddDate(1, 0, 0)
	}
	return at.UTC()
}
