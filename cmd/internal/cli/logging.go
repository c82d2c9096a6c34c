package cli

import (
	"io"
	"log/slog"
	"os"

	"github.com/spf13/pflag"

	"github.com/tenaz/tenaz/cmd/internal/exit"
)

type logLevel string

// logging holds the flags for Tenaz's own debug log.
type logging struct {
	logFile        string
	logLevel       logLevel
	logFormat      format
	verbose, quiet bool
}

var logLevels = map[logLevel]slog.Level{
	"error": slog.LevelError, "warn": slog.LevelWarn, "info": slog.LevelInfo, "debug": slog.LevelDebug, "trace": slog.LevelDebug,
}

func (l *logging) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&l.logFile, "log-file", "", "append the log to `FILE`, not standard error")
	flags.Var(oneOf(&l.logLevel, "warn", "error", "info", "debug", "trace"), "log-level", "how much to log")
	flags.Var(oneOf(&l.logFormat, asText, asJSON), "log-format", "how to write the log")
	flags.BoolVarP(&l.verbose, "verbose", "v", false, "log everything")
	flags.BoolVarP(&l.quiet, "quiet", "q", false, "show only results and errors")
}

func (l *logging) startLogging() error {
	options := &slog.HandlerOptions{Level: logLevels[l.logLevel]}
	var w io.Writer = os.Stderr
	if l.logFile != "" {
		f, err := os.OpenFile(l.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return exit.Errorf(exit.Usage, "--log-file: %w", err)
		}
		w = f
		if l.logLevel == "warn" {
			options.Level = slog.LevelInfo // at the default level the file would usually stay empty
		}
	}
	if l.verbose {
		options.Level = slog.LevelDebug
	}
	var handler slog.Handler = slog.NewTextHandler(w, options)
	if l.logFormat == asJSON {
		handler = slog.NewJSONHandler(w, options)
	}
	slog.SetDefault(slog.New(handler))
	return nil
}
