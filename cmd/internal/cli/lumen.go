package cli

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/activities/lumen"
	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
)

func (c *cli) lumenCommand() *cobra.Command {
	return group("lumen", "Ask about the structure of the code", c.lumenQueryCommand(),
		c.inProject("status", "Show what the index holds", c.lumenStatus),
		c.inProject("rebuild", "Parse every source file afresh. No answer needs this", c.lumenRebuild),
		c.lumenClearCommand())
}

type lumenQuery struct {
	name, outline, callers, references string
	limit                              int
}

func (c *cli) lumenQueryCommand() *cobra.Command {
	var q lumenQuery
	const short = "Find definitions, a file's outline, or what calls or refers to a name"
	cmd := c.inProject("query", short, func(ctx context.Context, p *app.Project) error {
		if q.limit < 0 {
			return exit.Errorf(exit.Usage, "--limit takes a number of 0 or more; 0 is no limit")
		}
		x, files, err := p.Indexed(ctx)
		if err != nil {
			return err
		}
		rows, err := q.rows(ctx, p, x, files)
		switch {
		case errors.Is(err, lumen.ErrUndefined):
			c.screen.Errorf("lumen: %v", err)
			return nil
		case err == nil && len(rows) == 0:
			c.screen.Errorf("lumen: nothing matches%s", lumen.Unread(x.Settings, files))
			return nil
		}
		for i, row := range rows {
			if i == q.limit && q.limit > 0 {
				c.screen.Errorf("lumen: %d more; raise --limit", len(rows)-i)
				break
			}
			for n, cell := range row {
				row[n] = strings.NewReplacer("\t", " ", "\n", " ").Replace(cell)
			}
			c.screen.Printf("%s", strings.Join(row, "\t"))
		}
		return err
	})
	cmd.Long = `Prints rows with tabs between their cells. A definition is its kind, its name
and file:line:col. A use is the kind and name of what it is within, the name and
file of what it binds to, and file:line:col.`
	flags := cmd.Flags()
	flags.StringVar(&q.name, "name", "", "list the definitions whose name holds `TEXT`, the closest first")
	flags.StringVar(&q.outline, "outline", "", "list what `FILE` defines")
	flags.StringVar(&q.callers, "callers", "", "list the calls of `NAME`")
	flags.StringVar(&q.references, "references", "", "list the references to `NAME`")
	flags.IntVar(&q.limit, "limit", 20, "print at most `N` rows (0: all)")
	cmd.MarkFlagsOneRequired("name", "outline", "callers", "references")
	cmd.MarkFlagsMutuallyExclusive("name", "outline", "callers", "references")
	return cmd
}

func (q lumenQuery) rows(ctx context.Context, p *app.Project, x lumen.Index, files []string) (rows [][]string, err error) {
	var (
		symbols []lumen.Symbol
		uses    []lumen.Use
	)
	switch {
	case q.name != "":
		symbols, err = x.Search(ctx, files, q.name)
	case q.outline != "":
		file, _ := p.Locate(q.outline)
		if symbols, err = x.Outline(ctx, file.Path); errors.Is(err, fs.ErrNotExist) {
			err = exit.Errorf(exit.Usage, "%s is no file in this repository", q.outline)
		} else if err != nil {
			err = &exit.Error{Code: exit.Usage, Err: err}
		}
	case q.callers+q.references != "":
		uses, err = x.Uses(ctx, files, q.callers+q.references, q.callers != "")
	default:
		err = exit.Errorf(exit.Usage, "the query is empty; give a name or a file")
	}
	for _, s := range symbols {
		rows = append(rows, []string{string(s.Kind), s.Name, s.String()})
	}
	for _, u := range uses {
		rows = append(rows, []string{string(u.Within.Kind), u.Within.Name, u.Target.Name, u.Target.Path, u.String()})
	}
	return rows, err
}

func (c *cli) lumenStatus(_ context.Context, p *app.Project) error {
	settings, _, err := p.Settings()
	if err != nil {
		return err
	}
	if settings.Lumen.Enabled {
		c.screen.Printf("lumen: enabled for %s", strings.Join(lumen.Languages(settings.Lumen), ", "))
	} else {
		c.screen.Printf("lumen: disabled")
	}
	files, answers, size := lumen.Index{Dir: p.IndexDir()}.Size()
	c.screen.Printf("lumen: %s and %s, %d bytes in %s", term.Plural(files, "parsed file"), term.Plural(answers, "answer"), size, p.IndexDir())
	return nil
}

func (c *cli) lumenRebuild(ctx context.Context, p *app.Project) error {
	x, files, err := p.Indexed(ctx)
	if err != nil {
		return err
	}
	built, err := x.Rebuild(ctx, files)
	if err != nil {
		return err
	}
	for _, why := range built.Skipped {
		c.screen.Warnf("%v", why)
	}
	c.screen.Printf("lumen: indexed %s in %s", term.Plural(built.Symbols, "symbol"), term.Plural(built.Files, "file"))
	return nil
}

func (c *cli) lumenClearCommand() *cobra.Command {
	cmd := c.inProject("clear", "Empty the index, which changes no answer", func(_ context.Context, p *app.Project) error {
		if err := (lumen.Index{Dir: p.IndexDir()}).Clear(); err != nil {
			return err
		}
		c.screen.Printf("lumen: cleared")
		return nil
	})
	cmd.Flags().Bool("yes", false, "accepted; nothing is lost, so nothing is asked")
	return cmd
}
