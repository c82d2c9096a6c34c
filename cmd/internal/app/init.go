package app

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
)

const gitignore = `# Everything here but the settings is rebuilt from the runs.
*
!.gitignore
!config.toml
`

// Initialized says what Init did.
type Initialized struct {
	// Kept says that there were settings already, and they were left alone.
	Kept bool
	// Backup is where replaced settings went.
	Backup string
	// FromZurdo says that the settings were imported from Zurdo's. Dropped lists the keys that the import left out.
	FromZurdo bool
	Dropped   []string
	Executor  config.Provider
	// NoAgent says that no agent CLI was found, so Executor is only a default.
	NoAgent bool
}

// Init writes .tenaz/.gitignore, and the settings if there are none or force is set.
func (p *Project) Init(force bool) (Initialized, error) {
	var done Initialized
	if err := storage.WriteFile(filepath.Join(p.Root, ".tenaz", ".gitignore"), []byte(gitignore)); err != nil {
		return done, err
	}
	path := filepath.Join(p.Root, ConfigFile)
	old, err := os.ReadFile(path)
	exists := !errors.Is(err, fs.ErrNotExist)
	switch {
	case exists && err != nil:
		return done, err
	case exists && !force:
		done.Kept = true
		return done, nil
	}

	settings, warnings, err := p.readConfig(ZurdoFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		settings = config.Default()
	case err != nil:
		return done, err
	default:
		content, err := os.ReadFile(filepath.Join(p.Root, ZurdoFile))
		if err != nil {
			return done, err
		}
		done.FromZurdo, done.Dropped = true, config.Inert(content)
		for _, w := range warnings {
			done.Dropped = append(done.Dropped, w.Key)
		}
	}
	named := settings.Roles.Executor.Provider != ""
	settings = p.withExecutor(settings)
	done.Executor = settings.Roles.Executor.Provider
	_, err = activities.FindProvider(p.Root, settings, done.Executor)
	done.NoAgent = !named && err != nil
	content := config.Render(settings)
	if exists && string(old) != string(content) {
		done.Backup = ConfigFile + ".bak"
		if err := storage.WriteFile(filepath.Join(p.Root, done.Backup), old); err != nil {
			return done, err
		}
	}
	return done, storage.WriteFile(path, content)
}
