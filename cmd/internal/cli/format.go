package cli

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"
)

type format string

const (
	asText        format = "text"
	asJSON        format = "json"
	asMarkdown    format = "md"
	asJUnit       format = "junit"
	asPullRequest format = "pr"
	asHTML        format = "html"
)

// formatFlag adds --format to a command. The first of the allowed formats is the default.
func formatFlag(cmd *cobra.Command, allowed ...format) *format {
	value := new(format)
	c := oneOf(value, allowed...)
	cmd.Flags().Var(c, "format", "how to print the answer")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(c.names(), cobra.ShellCompDirectiveNoFileComp))
	return value
}

// answer prints data as JSON, in an object that also gives the schema version and the name of the command.
func answer[T any](w io.Writer, command string, data T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(struct {
		SchemaVersion int    `json:"schema_version"`
		Command       string `json:"command"`
		Data          T      `json:"data"`
	}{1, command, data})
}
