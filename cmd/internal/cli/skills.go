package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/skills"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/text"
)

func (c *cli) skillsCommand() *cobra.Command {
	return group("skills", "Teach your agent to write PRDs and read runs", c.skillsListCommand(), c.skillsInstallCommand())
}

// skillTargets are the flags that choose which providers' skill folders to use.
type skillTargets struct {
	providers    providerList
	allProviders bool
}

// providerList is a flag that names one more provider each time it is given.
type providerList []config.Provider

func (l *providerList) String() string { return strings.Join(text.Strings(*l), ",") }
func (*providerList) Type() string {
	return choice[config.Provider]{allowed: config.Detectable()}.Type()
}

func (l *providerList) Set(given string) error {
	*l = append(*l, "")
	return choice[config.Provider]{&(*l)[len(*l)-1], config.Detectable()}.Set(given)
}

func (t *skillTargets) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var(&t.providers, "provider", "use this provider's folder, not the executor's; may be repeated")
	cmd.Flags().BoolVar(&t.allProviders, "all-providers", false, "use every provider's folder")
	cmd.MarkFlagsMutuallyExclusive("provider", "all-providers")
}

func (t skillTargets) dirs(p *app.Project) ([]string, error) {
	if t.allProviders {
		return config.SkillDirs(), nil
	}
	settings, _, err := p.Settings()
	if len(t.providers) == 0 {
		t.providers = providerList{settings.Roles.Executor.Provider}
	}
	return lo.UniqMap(t.providers, func(p config.Provider, _ int) string { return p.Profile().SkillDir }), err
}

func (c *cli) skillsListCommand() *cobra.Command {
	var targets skillTargets
	cmd := c.inProject("list", "List the bundled skills, and whether each is installed", func(_ context.Context, p *app.Project) error {
		dirs, err := targets.dirs(p)
		if err != nil {
			return err
		}
		w := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
		for _, s := range skills.All() {
			fmt.Fprint(w, s.Name)
			for _, dir := range dirs {
				fmt.Fprintf(w, "\t%s: %s", dir, s.StateIn(filepath.Join(p.Root, dir)))
			}
			purpose, _, _ := strings.Cut(s.Description, ". ")
			fmt.Fprintf(w, "\t%s\n", purpose)
		}
		return w.Flush()
	})
	targets.addFlags(cmd)
	return cmd
}

func (c *cli) skillsInstallCommand() *cobra.Command {
	var targets skillTargets
	var all bool
	names := lo.Map(skills.All(), func(s skills.Skill, _ int) string { return s.Name })
	cmd := &cobra.Command{
		Use: "install NAME...", Short: "Install or update skills, but never over a file that you have edited",
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) > 0) {
				return exit.Errorf(exit.Usage, "name the skills or pass --all; `tenaz skills list` shows them")
			}
			for _, name := range args {
				if !slices.Contains(names, name) {
					return exit.Errorf(exit.Usage, "there is no skill %q; there are %s", name, strings.Join(names, ", "))
				}
			}
			p, err := c.project(cmd.Context())
			if err != nil {
				return err
			}
			return c.installSkills(p, targets, slices.DeleteFunc(skills.All(), func(s skills.Skill) bool {
				return !all && !slices.Contains(args, s.Name)
			}))
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "install every bundled skill")
	targets.addFlags(cmd)
	return cmd
}

func (c *cli) installSkills(p *app.Project, targets skillTargets, wanted []skills.Skill) error {
	dirs, err := targets.dirs(p)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		found := map[skills.State]int{}
		for _, s := range wanted {
			state, err := s.Install(filepath.Join(p.Root, dir))
			if err != nil {
				return fmt.Errorf("install %s: %w", s.Name, err)
			}
			found[state]++
			if state == skills.Edited {
				c.screen.Warnf("%s has been edited, and is left as it is; delete it to get the bundled one", s.Path(dir))
			}
		}
		if !c.quiet {
			c.screen.Printf("%s: %s installed, %d updated, %d up to date.",
				dir, term.Plural(found[skills.Absent], "skill"), found[skills.Outdated], found[skills.Current])
		}
	}
	return nil
}
