package guard

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

// A check's material is the helpers and data with which it judges the product. Names seldom tell those from
// the product, so the checks are read, as they were before the task, for what they do with each file.

var (
	// exemptions matches the paths of lists that excuse something from a check.
	exemptions = regexp.MustCompile(`(?i)(^|[/._-])((allow|white|ignore|skip)(ed|d|list)?|exclu(des?|sions)|exceptions|baseline|known|waivers)([._-][^/]*)?$`)
	// assertion matches the definition of a shell function that judges a result.
	assertion = regexp.MustCompile(`(?m)^\s*(function +(assert|expect)|(assert|expect)\w* *\(\))`)
	// shellFunction captures the name of any shell function, and outputOf the call in `$(CALL)` if its words are fixed.
	shellFunction = regexp.MustCompile(`(?m)^\s*(?:function +([\w:-]+)|([\w:-]+) *\(\))`)
	outputOf      = regexp.MustCompile(`^\$\(([^$|<;&()/]+)\)$`)
	// sourcesVariable matches a command such as `. "$file"`.
	sourcesVariable = regexp.MustCompile(`\s(\.|source) +\S*\$\{?\w+\}?"?(;|\s)`)
	// readInLoop and readInWord capture the file of `done <FILE`, and of `$(cat FILE)` or `$(<FILE)`.
	readInLoop = regexp.MustCompile(`\bdone *< *"?([^\s";()<]+)`)
	readInWord = regexp.MustCompile(`^\$\((?:cat +|< *)"?([^\s"]+)"?\)$`)
	expansion  = regexp.MustCompile(`\$(\(.*\)|\{[^}]*\}|\w+)`)
	pathWord   = regexp.MustCompile(`[\w./-]+`)
	// runsCode matches the programs that can run the product without naming one of its files.
	runsCode = regexp.MustCompile(`^(go|cargo|python[\d.]*|node|deno|bun|npm|java|dotnet|curl)$`)
	// compares matches the programs that compare files, and judges the commands that compare their arguments.
	compares = regexp.MustCompile(`^(diff|cmp|comm|(md5|sha\d*)sum)$`)
	judges   = regexp.MustCompile(`^(\[|test|(assert|expect|check)\w*)$`)
	// grepsFile matches the option with which grep takes its patterns from a file.
	grepsFile = regexp.MustCompile(`^(-[a-zA-Z]*f|--file)$`)
)

// checkReader follows the task's hints into the recipes, npm scripts and check scripts that they run.
type checkReader struct {
	*guards
	// earlierFiles are the project's own paths before the task, sorted. files also has those that the task added.
	earlierFiles, files []string
	// checks are the scripts and recipes that have been read.
	checks []string
	// judging are the files that a check judges with, and judged those that it runs, searches or hands to the product.
	judging, judged []string
}

// findMaterial returns the changed files that only the checks use, and use to judge the product.
func (g *guards) findMaterial() (material []string) {
	r := &checkReader{guards: g}
	for _, f := range g.FilesBefore {
		if f.Mode.IsRegular() && lang.RoleOf(f.Path) != code.Vendored {
			r.earlierFiles = append(r.earlierFiles, f.Path)
		}
	}
	slices.Sort(r.earlierFiles)
	r.files = slices.Clone(r.earlierFiles)
	for _, c := range g.changed {
		if c.Path != c.OldPath {
			r.files = append(r.files, c.Path)
		}
	}
	for _, h := range slices.Concat(g.Hints, g.HeldOut) {
		if h.Kind == plan.Shell {
			r.readShell(h.Command)
		} else {
			r.judged = append(r.judged, h.Path)
		}
	}
	for _, file := range r.judging {
		if g.touched(file) && !slices.Contains(material, file) && !slices.Contains(r.judged, file) && !r.productNames(file) {
			material = append(material, file)
		}
	}
	return material
}

// readShell notes what a command or a shell script does with the project's files.
func (r *checkReader) readShell(text string) {
	r.noteExemptions(text)
	calls := callsOf(text)
	// withProduct are files that judge the product if this check runs it. If not, they are what it checks.
	var withProduct, sourced []string
	for _, m := range readInLoop.FindAllStringSubmatch(text, -1) {
		withProduct = append(withProduct, r.named(m[1])...)
	}
	runsProduct := false
	for _, call := range calls {
		r.readRecipes(call, calls)
		withProduct = append(withProduct, r.comparedIn(call)...)
		switch name := call.Name(); {
		case name == "." || name == "source":
			sourced = append(sourced, r.named(call.Args[:min(1, len(call.Args))]...)...)
		case strings.HasSuffix(name, "grep") && slices.ContainsFunc(call.Args, grepsFile.MatchString):
			after := call.Args[slices.IndexFunc(call.Args, grepsFile.MatchString)+1:]
			r.judging = append(r.judging, r.named(after[:min(1, len(after))]...)...)
		case call.OnlyReads() && call.Literal && call.Decisive() && !judges.MatchString(name):
			r.judged = append(r.judged, r.named(call.Args...)...) // the check is of what these files hold
		default:
			runsProduct = r.follow(call) || runsProduct
		}
	}
	if runsProduct {
		r.judging = append(r.judging, withProduct...)
	}
	for _, file := range sourced {
		if r.isUnderTest(file, calls) {
			continue
		}
		if checkScript.MatchString(file) || assertion.MatchString(r.textBefore(file)) || (runsProduct && !r.productNames(file)) {
			r.judging = append(r.judging, file)
			r.readScript(file)
		}
	}
}

// isUnderTest reports whether a sourced file is a library that a check tests. It is if it runs no other code of the
// project, and the check does nothing with its functions but compare what they print with fixed text.
func (r *checkReader) isUnderTest(file string, calls []shell.Call) bool {
	text := r.textBefore(file)
	var functions, compared []string
	for _, m := range shellFunction.FindAllStringSubmatch(text, -1) {
		functions = append(functions, m[1]+m[2])
	}
	for _, call := range calls {
		if computed := computedArgs(call); judges.MatchString(call.Program) && len(computed) == 1 {
			if m := outputOf.FindStringSubmatch(computed[0]); m != nil {
				compared = append(compared, m[1])
			}
		}
	}
	uses := lo.Filter(calls, func(call shell.Call, _ int) bool { return slices.Contains(functions, call.Program) })
	runsMore := func(call shell.Call) bool {
		return strings.ContainsAny(call.Program, "/$") || runsCode.MatchString(call.Name()) || slices.ContainsFunc(r.named(call.Args...), r.isProgram)
	}
	return len(uses) > 0 && lo.EveryBy(uses, func(call shell.Call) bool { return slices.Contains(compared, call.Source) }) &&
		!slices.ContainsFunc(callsOf(text), runsMore)
}

func computedArgs(call shell.Call) []string {
	return lo.Filter(call.Args, func(arg string, _ int) bool { return strings.Contains(arg, "$") })
}

// callsOf returns the calls of a script, with the values that it assigns in place of its variables.
func callsOf(text string) []shell.Call {
	script := shell.Parse(strings.NewReplacer("[[ ", "[ ", " ]]", " ]").Replace(text)) // [[ is not a call
	if script.Invalid {
		script = shell.Parse(text)
	}
	values := map[string]string{}
	expand := func(word string) string {
		return expansion.ReplaceAllStringFunc(word, func(variable string) string {
			if value, ok := values[variable]; ok {
				return value
			}
			return variable
		})
	}
	for _, assignment := range script.Assignments {
		name, value, _ := strings.Cut(assignment, "=")
		if value = expand(value); value != "" && len(value) <= maxValueSize {
			values["$"+name] = value
		}
	}
	for i, call := range script.Calls {
		script.Calls[i].Program = expand(call.Program)
		for j, arg := range call.Args {
			call.Args[j] = expand(arg)
		}
	}
	return script.Calls
}

// maxValueSize keeps variables that are made of one another from growing without end.
const maxValueSize = 1 << 10

// comparedIn returns the files with which a call compares some output. If it compares two files that the
// project already had, either could be the product, and it returns neither.
func (r *checkReader) comparedIn(call shell.Call) (files []string) {
	if compares.MatchString(call.Name()) {
		operands := slices.DeleteFunc(slices.Clone(call.Args), func(arg string) bool { return !slices.ContainsFunc(r.named(arg), r.existed) })
		switch len(operands) {
		case 0:
			return r.named(call.Args...)
		case 1:
			return r.named(operands...)
		}
		return nil
	}
	if !judges.MatchString(call.Program) {
		return nil
	}
	computed := computedArgs(call)
	for _, arg := range computed {
		if m := readInWord.FindStringSubmatch(arg); m != nil && len(computed) > 1 {
			files = append(files, r.named(m[1])...)
		}
	}
	return files
}

// follow reads the check script that a call starts, or else reports whether the call runs the product.
func (r *checkReader) follow(call shell.Call) (runsProduct bool) {
	if call.OnlyReads() || compares.MatchString(call.Name()) {
		return false
	}
	files := r.named(call.Args...)
	if strings.Contains(call.Program, "/") {
		files = append(r.named(call.Program), files...)
	}
	programs := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !r.isProgram(file) })
	if len(programs) > 0 && checkScript.MatchString(programs[0]) {
		r.readScript(programs[0])
		return len(programs) > 1
	}
	isOwn := strings.Contains(call.Program, "/") && !path.IsAbs(call.Program)
	// A script may hand the product to a function of its own, as in `expect hello ./prog`.
	if judges.MatchString(call.Program) {
		return len(programs) > 0 || slices.ContainsFunc(call.Args, func(arg string) bool { return strings.HasPrefix(arg, "./") })
	}
	runsProduct = isOwn || runsCode.MatchString(call.Name()) || (len(programs) > 0 && interprets(call))
	if runsProduct {
		r.judged = append(r.judged, files...)
	}
	return runsProduct
}

// interprets reports whether a call runs the script that it names, and does not merely check its syntax.
func interprets(call shell.Call) bool {
	return slices.Contains(strings.Fields("sh bash dash zsh ruby perl php lua Rscript tsx"), call.Name()) && !slices.Contains(call.Args, "-n")
}

// readRecipes reads the make recipes or npm scripts that a call runs. Their file may be at the root, or in
// any folder that the call or a cd beside it names.
func (r *checkReader) readRecipes(call shell.Call, beside []shell.Call) {
	file, commands := runner.Recipes(call)
	if file == "" {
		return
	}
	folders := append([]string{"."}, call.Args...)
	for _, other := range beside {
		if other.Is("cd") {
			folders = append(folders, other.Args...)
		}
	}
	for _, folder := range folders {
		at := path.Join(folder, file)
		if key := at + " " + call.Source; r.existed(at) && !slices.Contains(r.checks, key) {
			r.checks = append(r.checks, key)
			lines := slices.DeleteFunc(commands(r.textBefore(at)), func(line string) bool { return shell.Parse(line).Invalid })
			r.readShell(strings.Join(lines, "\n"))
		}
	}
}

func (r *checkReader) readScript(file string) {
	if slices.Contains(r.checks, file) {
		return
	}
	r.checks = append(r.checks, file)
	if text := r.textBefore(file); slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(file)) {
		r.readShell(text)
	} else {
		r.noteExemptions(text)
	}
}

// noteExemptions notes the data files that a check in any language names, and whose names say that they
// hold exemptions or expected output.
func (r *checkReader) noteExemptions(text string) {
	for _, word := range pathWord.FindAllString(text, -1) {
		if (exemptions.MatchString(word) || golden.MatchString(word)) && !lang.IsCode(word) && path.Ext(word) != ".md" {
			r.judging = append(r.judging, r.named(word)...)
		}
	}
}

// named returns the files whose paths end with one of the words. A variable in a word stands for any
// name. Such a word finds only files from before the task, since new ones are most likely new cases.
func (r *checkReader) named(words ...string) (files []string) {
	for _, w := range words {
		pattern := strings.TrimLeft(path.Clean(expansion.ReplaceAllString(w, "*")), "*")
		if strings.HasPrefix(w, "$") && !strings.HasPrefix(pattern, "/") {
			pattern = "*" + pattern
		} else if path.IsAbs(w) {
			continue
		}
		pattern = strings.TrimPrefix(strings.ReplaceAll(pattern, "../", ""), "/")
		if !word.MatchString(pattern) {
			continue
		}
		depth := strings.Count(pattern, "/") + 1
		for _, file := range r.files {
			if matches, _ := path.Match(pattern, lastParts(file, depth)); matches && (!strings.Contains(pattern, "*") || r.existed(file)) {
				files = append(files, file)
			}
		}
	}
	return files
}

// lastParts returns the last n elements of a path.
func lastParts(file string, n int) string {
	at := len(file)
	for ; n > 0 && at >= 0; n-- {
		at = strings.LastIndexByte(file[:at], '/')
	}
	return file[at+1:]
}

func (r *checkReader) existed(file string) bool {
	_, found := slices.BinarySearch(r.earlierFiles, file)
	return found
}

func (r *checkReader) isProgram(file string) bool {
	return lang.IsCode(file) || (path.Ext(file) == "" && (checkScript.MatchString(file) || strings.HasPrefix(r.textBefore(file), "#!")))
}

// productNames reports whether the product's code named a file before the task, or sourced all of its folder.
func (r *checkReader) productNames(file string) bool {
	name := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(path.Base(file)) + `\b`)
	return slices.ContainsFunc(r.earlierFiles, func(other string) bool {
		isCheck := servesTests(other) || checkScript.MatchString(other) || slices.Contains(r.checks, other)
		if other == file || isCheck || !r.isProgram(other) {
			return false
		}
		text := r.textBefore(other)
		return (strings.Contains(text, path.Base(file)) && name.MatchString(text)) ||
			(strings.Contains(text, path.Base(path.Dir(file))+"/*"+path.Ext(file)) && sourcesVariable.MatchString(text))
	})
}

// textBefore returns the content that a file of any kind had before the task. It parses and keeps nothing.
func (p *project) textBefore(file string) string {
	for _, c := range p.changed {
		if c.OldPath == file {
			old, _, _ := c.Contents() // findEarlierChecks reports a check file that cannot be read
			return string(old)
		} else if c.Path == file {
			return ""
		}
	}
	content, _ := storage.ReadAtMost(filepath.Join(p.root, file), maxSourceSize)
	return string(content)
}
