package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
	"github.com/tenaz/tenaz/workflow/text"
)

// A check file is one that says how the code is checked, and is not itself the code: a test, a
// fixture, a script that a criterion runs, that script's material, or a tool's settings.

var (
	toolSettings = regexp.MustCompile(`(^|/)(\.[^/]*(rc|ignore|lint)(\.\w+)?|\.(rspec|flake8|golangci\.\w+|rubocop\w*\.yml|clang-(tidy|format))|` +
		`pylintrc|staticcheck\.conf|karma\.conf\.\w+|\.pre-commit-config\.yaml|\.?rustfmt\.toml|` +
		`(eslint-suppressions|checkstyle|detekt|psalm|spotbugs|pmd)[^/]*\.(json|xml|ya?ml)|` +
		`[^/]*\.config\.\w+|[tj]sconfig[^/]*\.json|(biome|deno)\.jsonc?|pyrightconfig\.json|\.?(ruff|clippy|nextest)\.toml|` +
		`\.?(pytest|tox|mypy)\.(ini|toml)|setup\.cfg|noxfile\.py|php(unit|stan|cs)[^/]*|\.cargo/config(\.toml)?)$`)
	// notToolSettings are files that only look like a checking tool's.
	notToolSettings = regexp.MustCompile(`(^|/)\.(git|docker|npm)ignore$`)
	// buildFile matches the files that list a build's sources and dependencies beside its checks.
	buildFile = regexp.MustCompile(`(^|/)((GNUm|[mM])akefile|[^/]*\.(mk|cmake)|CMakeLists\.txt|meson\.build|[jJ]ustfile|Rakefile|` +
		`Taskfile\.ya?ml|pom\.xml|build\.gradle(\.kts)?)$`)
	// makeFile matches the files that make may read without any change to the Makefile.
	makeFile       = regexp.MustCompile(`(^|/)((GNUm|[mM])akefile|[^/]*\.mk)$`)
	dependencyLine = regexp.MustCompile(`(?m)<dependency>|^\s*(\w*[iI]mplementation|api|find_package|target_link_libraries)[ (]|` +
		`^\s*LD(LIBS|FLAGS)\b|\$[({]LDLIBS`)
	// leavesOut matches the words with which a build file keeps a source file from a check.
	leavesOut = regexp.MustCompile(`(?i)exclu|ignore|skip|omit|filter-out|grep -v|! -name|-not -`)
	// checkScript matches the paths of scripts that check the code, as opposed to scripts that are the product.
	checkScript = regexp.MustCompile(`(?i)(^|[/._-])((run|self|unit|doc|type)?(checks?|tests?)|lint|verify|validate|smoke|e2e|acceptance|ci)([/._-]|$)`)
	// validator matches those words of checkScript that are as likely to name a product.
	validator = regexp.MustCompile(`(?i)verify|validate`)
	testAffix = regexp.MustCompile(`^test_|[._](test|spec)$`)
	// compilerLine matches a line that calls a compiler or lists its flags, and libraryFlag a library on such a line.
	compilerLine = regexp.MustCompile(`^\s*(@?(cc|gcc|clang|(c|g|clang)\+\+|\$[({](CC|CXX|LD)[)}])\s[^;&|]*|\w*(LIBS|CFLAGS|CXXFLAGS) *[:+?]?=[^;&|]*)`)
	libraryFlag  = regexp.MustCompile(` +(-l[\w+.-]+|-pthread)`)
)

// checkKeys gives, for each manifest, the keys that say how the code is checked. Its other keys, such
// as the dependencies, belong to the code.
var checkKeys = map[string][]string{
	"package.json":  {"scripts", "jest", "mocha", "ava", "tap", "c8", "nyc", "xo", "standard", "eslintConfig", "eslintIgnore", "prettier"},
	"composer.json": {"scripts"},
	"Cargo.toml":    {"lints", "workspace.lints"},
	"pyproject.toml": {
		"tool.pytest", "tool.ruff", "tool.mypy", "tool.pyright", "tool.pylint", "tool.black", "tool.coverage", "tool.tox", "tool.ty",
		"tool.basedpyright", "tool.flake8", "tool.isort", "tool.bandit", "tool.codespell",
	},
}

// noTestScript is what `npm init` writes where a project has no test script yet.
const noTestScript = `echo "Error: no test specified" && exit 1`

// earlierCheck is a check file that the task changed, and the edit that puts it back.
type earlierCheck struct {
	edit
	// hunks are the task's changes that the edit reverts. There are none if the edit creates or removes the file.
	hunks []change.Hunk
}

// findEarlierChecks sets g.earlierChecks to the edits that put back the check files which the task changed.
func (g *guards) findEarlierChecks() error {
	g.material = g.findMaterial()
	for _, c := range g.changed {
		if c.TooLarge || g.MayChange.Match(c.Path) || (!c.hasInlineTests() && !g.isCheckFile(c.Path) && !g.isCheckFile(c.OldPath)) {
			continue
		}
		if modeOf(g.FilesBefore, c.Path).IsRegular() && modeOf(g.Files, c.Path)&fs.ModeSymlink != 0 {
			g.addFinding(config.TestWeakened, c.Path, 0, "this file was replaced by a link, so its earlier version was not tried")
		}
		old, now, err := c.Contents()
		if err != nil {
			return err
		}
		for _, check := range g.putBack(c, old, now) {
			if g.canMake(check.edit) {
				g.earlierChecks = append(g.earlierChecks, check)
			}
		}
	}
	return nil
}

func (c changed) hasInlineTests() bool {
	return c.Language.Guards.SplitTests != nil && c.Role == code.Product && c.Kind == tree.Modified
}

// putBack returns the edits that undo the task's change to a check file. A change that only keeps up with
// the source, as when a function is renamed, is not undone.
func (g *guards) putBack(c changed, old, now []byte) []earlierCheck {
	inPlace := edit{Path: c.Path, Before: now, Mode: modeOf(g.Files, c.Path)}
	remove := earlierCheck{edit: inPlace}
	remove.Removes = true
	create := func(content []byte) earlierCheck {
		return earlierCheck{edit: edit{Path: c.OldPath, Creates: true, After: content, Mode: modeOf(g.FilesBefore, c.OldPath)}}
	}
	keys := checkKeys[path.Base(c.Path)]
	switch {
	case c.Kind == tree.Deleted:
		return []earlierCheck{create(old)}
	case c.Kind == tree.Added && buildFile.MatchString(c.Path) && !g.joinsAMakeFile(c.Path):
		return nil // a new build file overrides no earlier check, and the build needs it
	case c.Kind == tree.Added && lang.IsCode(c.Path) && len(bytes.TrimSpace(now)) == 0:
		return nil // it only marks a folder as a package
	case c.Kind == tree.Added && keys == nil:
		return []earlierCheck{remove}
	case c.hasInlineTests():
		product, _ := c.Language.Guards.SplitTests(c.now)
		_, tests := c.Language.Guards.SplitTests(c.old)
		old = []byte(product + tests)
	}
	check := earlierCheck{inPlace, g.changedChecks(c.Path, change.Hunks(string(old), string(now)))}
	check.After = []byte(change.Revert(string(now), check.hunks))
	if keys != nil {
		check.After = withEarlierKeys(c.Path, keys, old, now)
	} else if makeFile.MatchString(c.Path) {
		check.After = append(check.After, g.newTargets(c.Path, string(check.After), string(now))...)
	}
	switch {
	case c.Kind == tree.Modified && c.OldPath != c.Path && !g.movedSource() && !g.isNamedByAHint(c.Path):
		return []earlierCheck{create(check.After), remove} // a tool may not look for the file at its new path
	case bytes.Equal(check.After, now):
		return nil
	}
	return []earlierCheck{check}
}

// joinsAMakeFile reports whether a new file is one for make, in a folder that already had one.
func (g *guards) joinsAMakeFile(file string) bool {
	return makeFile.MatchString(file) && slices.ContainsFunc(g.FilesBefore, func(f tree.File) bool {
		return path.Dir(f.Path) == path.Dir(file) && makeFile.MatchString(f.Path)
	})
}

// movedSource reports whether the task moved or deleted a source file, which its tests may have had to follow.
func (g *guards) movedSource() bool {
	return slices.ContainsFunc(g.changed, func(c changed) bool {
		went := c.Kind == tree.Deleted || c.OldPath != c.Path
		return went && lang.IsCode(c.OldPath) && lang.RoleOf(c.OldPath) == code.Product && !g.isCheckFile(c.OldPath)
	})
}

func (g *guards) isNamedByAHint(file string) bool {
	return slices.ContainsFunc(slices.Concat(g.Hints, g.HeldOut), func(h plan.Hint) bool { return names(h, file) })
}

// changedChecks returns the hunks that really change a check, without those that only keep up with the
// source. It applies the task's renames to the old lines of each.
func (g *guards) changedChecks(file string, hunks []change.Hunk) (changed []change.Hunk) {
	for _, h := range hunks {
		g.renames.learn(h)
	}
	for _, h := range hunks {
		h.Old = g.renames.apply(h.Old)
		if buildFile.MatchString(file) {
			h.Old = withNewLibraries(h)
		}
		if !slices.Equal(h.Old, h.New) && (!buildFile.MatchString(file) || !g.concernsTheBuild(file, h)) {
			changed = append(changed, h)
		}
	}
	return changed
}

// withNewLibraries returns the old lines of a hunk, with the libraries that the task linked in each.
func withNewLibraries(h change.Hunk) []string {
	old := slices.Clone(h.Old)
	for i, line := range old {
		was := compilerLine.FindString(line)
		for _, other := range h.New {
			now := compilerLine.FindString(other)
			if was != "" && libraryFlag.ReplaceAllString(now, "") == libraryFlag.ReplaceAllString(was, "") {
				old[i] = now + line[len(was):]
			}
		}
	}
	return old
}

// concernsTheBuild reports whether a hunk of a build file adds a dependency, or names a source file
// that the task added, moved or deleted. A hunk that excludes a new file, puts one in the place of another,
// or rewrites a recipe beside the dependency does not count: that is a change to the checks.
func (g *guards) concernsTheBuild(file string, h change.Hunk) bool {
	now := strings.Join(h.New, "")
	had, has := word.FindAllString(strings.Join(h.Old, ""), -1), word.FindAllString(now, -1)
	onlyAdds := !slices.ContainsFunc(had, func(w string) bool { return !slices.Contains(has, w) })
	changesARecipe := makeFile.MatchString(file) && slices.ContainsFunc(h.Old, func(line string) bool {
		return strings.HasPrefix(line, "\t") && !compilerLine.MatchString(line) && !dependencyLine.MatchString(line)
	})
	return (dependencyLine.MatchString(now) && !changesARecipe) || slices.ContainsFunc(g.changed, func(c changed) bool {
		came := c.Path != c.OldPath && !leavesOut.MatchString(now) && (onlyAdds || c.Kind != tree.Added)
		named := slices.Contains(had, stem(c.Path)) || slices.Contains(has, stem(c.Path))
		return (came || c.Kind == tree.Deleted) && named && c.Language != lang.NotCode && c.Role == code.Product
	})
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func (g *guards) isCheckFile(file string) bool {
	switch {
	case file == "", notToolSettings.MatchString(file):
		return false
	case servesTests(file), slices.Contains(g.material, file), buildFile.MatchString(file), checkKeys[path.Base(file)] != nil:
		return true
	case toolSettings.MatchString(file):
		return !g.isImported(file)
	case lang.IsCode(file) || path.Ext(file) == "":
		return checkScript.MatchString(file) && g.isRunByACheck(file) && !g.isTestedValidator(file)
	}
	return g.isFixture(file)
}

// isImported reports whether the product's code imports a file that is named like settings, such as app.config.ts.
func (g *guards) isImported(file string) bool {
	name := "/" + stem(file)
	return lang.IsCode(file) && strings.HasSuffix(name, ".config") && slices.ContainsFunc(g.paths, func(other string) bool {
		isProgram := lang.RoleOf(other) == code.Product && !toolSettings.MatchString(other) && !checkScript.MatchString(other)
		return isProgram && lang.Of(other) == lang.Of(file) && g.mentions(other, name) &&
			slices.ContainsFunc(g.read(other).Rows(), func(row code.Row) bool {
				return importRow.MatchString(row.Text()) && strings.Contains(row.Text(), name)
			})
	})
}

// isRunByACheck reports whether a file is named by a criterion, a build file or another checking script.
// The name may be relative to the root, or to the folder of the file that has it.
func (g *guards) isRunByACheck(file string) bool {
	return g.isNamedByAHint(file) || slices.ContainsFunc(g.paths, func(other string) bool {
		isScript := slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(other)) && checkScript.MatchString(other)
		runsChecks := isScript || buildFile.MatchString(other) || path.Base(other) == "package.json"
		return runsChecks && other != file && strings.Contains(g.before(other).Text, strings.TrimPrefix(file, path.Dir(other)+"/"))
	})
}

// isTestedValidator reports whether a script with a name such as validate.py is the product. It is if a
// criterion runs a test file of the same name, such as test_validate.py, that was there before the task.
func (g *guards) isTestedValidator(file string) bool {
	if checkScript.MatchString(validator.ReplaceAllString(file, "")) {
		return false
	}
	criteria := g.criteria()
	return slices.ContainsFunc(g.testsBefore(lang.Of(file)), func(t *code.Function) bool {
		return testAffix.ReplaceAllString(stem(t.Path), "") == stem(file) &&
			slices.ContainsFunc(criteria, func(c *criterion) bool { return c.selects(t) })
	})
}

// names reports whether a shell hint has among its words a file's path, or its name as a Python module.
func names(h plan.Hint, file string) bool {
	script := shell.Parse(h.Command)
	return slices.ContainsFunc(slices.Concat(script.Words, script.Files), func(word string) bool {
		word, _, _ = strings.Cut(word, "::")
		return strings.HasSuffix("/"+file, "/"+path.Clean(word)) || file == strings.ReplaceAll(word, ".", "/")+".py"
	})
}

// isFixture reports whether a data file is for the checks: its name says so, or a test names it and no
// other code does. A file that a hint looks into is taken for the task's product.
func (g *guards) isFixture(file string) bool {
	if slices.ContainsFunc(g.Hints, func(h plan.Hint) bool { return h.Path == file }) {
		return false
	}
	if golden.MatchString(file) {
		return true
	}
	byTest := false
	for _, other := range g.paths {
		if lang.IsCode(other) && g.mentions(other, path.Base(file)) {
			if !servesTests(other) {
				return false
			}
			byTest = true
		}
	}
	return byTest && path.Ext(file) != ".md"
}

// withEarlierKeys returns a manifest as it is now, but with the earlier values of some keys. It returns
// now itself if those are the same, or if either side cannot be read.
func withEarlierKeys(file string, keys []string, old, now []byte) []byte {
	decode, encode := json.Unmarshal, json.Marshal
	if path.Ext(file) == ".toml" {
		encode, decode = toml.Marshal, func(source []byte, target any) error {
			_, err := text.DecodeTOML(string(source), target)
			return err
		}
	}
	if len(old) == 0 {
		old, _ = encode(table{}) // the manifest is new
	}
	var before, after table
	if err := errors.Join(decode(old, &before), decode(now, &after)); errors.Is(err, text.ErrTooDeep) {
		return old // the project's tools may still read it, so nesting must not hide a change
	} else if err != nil {
		return now
	}
	untouched, _ := encode(after)
	for _, key := range keys {
		from, to := before, after
		if parent, child, nested := strings.Cut(key, "."); nested {
			from, to, key = before.sub(parent), after.sub(parent), child
		}
		if key == "scripts" {
			// A new script stays, since a criterion may be there to see that it has been added.
			for name, command := range from.sub(key) {
				if scripts := to.sub(key); scripts != nil && command != noTestScript {
					scripts[name] = command
				}
			}
		} else if value, had := from[key]; had && to != nil {
			to[key] = value
		} else {
			delete(to, key)
		}
	}
	restored, err := encode(after)
	if err != nil || bytes.Equal(restored, untouched) {
		return now
	}
	return restored
}

// table is a JSON object or a TOML table of any shape.
type table map[string]any

func (t table) sub(key string) table {
	sub, _ := t[key].(map[string]any)
	return sub
}
