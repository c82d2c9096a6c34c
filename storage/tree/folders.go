package tree

import "strings"

// IsCache reports whether the file at path, from the root, is one that test
// runners and editors leave behind and can do without.
func IsCache(path string) bool {
	for dir := dirOf(path); dir != ""; dir = dirOf(dir) {
		switch name := baseOf(dir); name {
		case ".cache", ".vite", ".vite-temp", ".vitest":
			if baseOf(dirOf(dir)) == "node_modules" {
				return true
			}
		default:
			if isCacheFolder(name) {
				return true
			}
		}
	}
	name := baseOf(path)
	switch name {
	case ".coverage", ".DS_Store", "Thumbs.db", ".eslintcache", ".stylelintcache", ".phpunit.result.cache":
		return true
	}
	return strings.HasSuffix(name, ".pyc") || strings.HasSuffix(name, ".pyo") ||
		strings.HasSuffix(name, ".tsbuildinfo") ||
		(strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".swp")) ||
		strings.HasPrefix(name, ".coverage.")
}

func isCacheFolder(name string) bool {
	switch name {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".pytype", ".pyre",
		".ipynb_checkpoints", ".nyc_output", ".parcel-cache", ".turbo", ".sass-cache", ".phpunit.cache":
		return true
	}
	return false
}

// isToolFolder reports whether tools fill a folder of this name with dependencies, build
// output or caches. A common name such as "build" may also hold source code, so it counts
// only if the folder had no files when the ignore rules were recorded.
func isToolFolder(name string, hadFiles bool) bool {
	switch name {
	case "node_modules", "bower_components", ".pnpm-store", ".yarn", ".next", ".nuxt", ".svelte-kit", ".angular",
		".venv", ".tox", ".nox", ".eggs", "site-packages", "htmlcov",
		".gradle", ".terraform", ".dart_tool", ".build", ".zig-cache", ".cache":
		return true
	case "target", "build", "_build", "dist", "out", "obj", "vendor", "deps", "Pods", "venv", "coverage":
		return !hadFiles
	}
	return isCacheFolder(name) || strings.HasSuffix(name, ".egg-info")
}

// inToolFolder reports whether any folder above path could be a tool folder.
func inToolFolder(path string) bool {
	for dir := dirOf(path); dir != ""; dir = dirOf(dir) {
		if isToolFolder(baseOf(dir), false) {
			return true
		}
	}
	return false
}
