package runner

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/text"
)

// WithOwnHarness adds an uncounted suite to the report if the command runs a test target that has
// `harness = false`. Such a target prints what it likes, so its exit code is its only verdict.
// project is the folder in which the command started.
func (c Command) WithOwnHarness(report Report, project fs.FS) Report {
	if c.RunsOwnHarness(project) {
		report.Suites = append(slices.Clip(report.Suites), Suite{Runner: cargoTest, Uncounted: true})
	}
	return report
}

// RunsOwnHarness reports whether the command has cargo run a test target that has `harness = false`.
func (c Command) RunsOwnHarness(project fs.FS) bool {
	return slices.ContainsFunc(c.of(cargoTest), func(inv Invocation) bool {
		args, folder := splitCargoArgs(inv.Args), c.Folder()
		if len(args["--manifest-path"]) > 0 {
			folder = path.Dir(args["--manifest-path"][0])
		}
		if inv.Dry || folder == "" {
			return false
		}
		// Without a choice of targets or a filter, every test target runs.
		narrowed := slices.ContainsFunc(strings.Fields("--test --lib --doc --bin --bins --example --examples --bench --benches"),
			func(option string) bool { return args[option] != nil })
		return slices.ContainsFunc(ownHarnesses(project, folder, args), func(t cargoTarget) bool {
			byDefault := !narrowed && args[""] == nil && (t.Test == nil || *t.Test)
			return byDefault || slices.Contains(args["--test"], t.Name)
		})
	})
}

// cargoArgs are the values of each option of cargo test. The key "" has the filters.
type cargoArgs map[string][]string

func splitCargoArgs(words []string) cargoArgs {
	valued := strings.Fields("--test --bin --example --bench -p --package --exclude --manifest-path -F --features -j --jobs " +
		"--profile --target --target-dir --color --test-threads --skip")
	args := cargoArgs{}
	for i := 0; i < len(words); i++ {
		option, value, joined := strings.Cut(words[i], "=")
		switch {
		case !strings.HasPrefix(option, "-"):
			option, value = "", words[i]
		case !joined && slices.Contains(valued, option) && i+1 < len(words):
			i++
			value = words[i]
		}
		args[option] = append(args[option], value)
	}
	return args
}

type cargoManifest struct {
	Package   struct{ Name string }
	Workspace struct{ Members []string }
	Test      []cargoTarget
}

type cargoTarget struct {
	Name string
	// Harness and Test are true unless they are set.
	Harness, Test *bool
}

// ownHarnesses returns the test targets with `harness = false` in the packages that args select.
func ownHarnesses(project fs.FS, folder string, args cargoArgs) (targets []cargoTarget) {
	read := func(name string) (m cargoManifest) {
		if info, err := fs.Stat(project, name); err == nil && info.Mode().IsRegular() {
			source, _ := fs.ReadFile(project, name)
			_, _ = text.DecodeTOML(string(source), &m) // cargo itself refuses a broken manifest
		}
		return m
	}
	root, wanted := read(path.Join(folder, "Cargo.toml")), slices.Concat(args["-p"], args["--package"])
	manifests := []cargoManifest{root}
	if root.Package.Name == "" || len(wanted) > 0 || args["--workspace"] != nil || args["--all"] != nil {
		for _, member := range root.Workspace.Members {
			names, _ := fs.Glob(project, path.Join(folder, member, "Cargo.toml")) // a bad pattern has no members
			for _, name := range names {
				manifests = append(manifests, read(name))
			}
		}
	}
	for _, m := range manifests {
		if (len(wanted) > 0 && !slices.Contains(wanted, m.Package.Name)) || slices.Contains(args["--exclude"], m.Package.Name) {
			continue
		}
		targets = append(targets, slices.DeleteFunc(m.Test, func(t cargoTarget) bool { return t.Harness == nil || *t.Harness })...)
	}
	return targets
}
