package config

// String names the provider, and the model if one is set.
func (r Role) String() string {
	if r.Model == "" {
		return string(r.Provider)
	}
	return string(r.Provider) + " " + r.Model
}
