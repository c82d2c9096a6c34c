package code

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/tenaz/tenaz/storage"
)

// Cache is the folder of the index, or "" to cache nothing. An entry that
// is lost or damaged is simply computed again.
type Cache string

// Section is a subfolder of the cache, for one kind of entry.
type Section string

// The sections: one for parsed files, and one for answers to hints.
const (
	FileSection   Section = "files"
	AnswerSection Section = "answers"
)

// build identifies this executable. Each build has its own cache, since its parsers may differ.
var build = sync.OnceValue(func() string {
	path, _ := os.Executable()
	if info, err := os.Stat(path); err == nil {
		return fmt.Sprintf("%x-%x", info.Size(), info.ModTime().UnixNano())
	}
	return fmt.Sprint("process-", os.Getpid())
})

func (c Cache) path(section Section, key string) string {
	return filepath.Join(string(c), build(), string(section), key[:2], key[2:])
}

// Get decodes an entry into the value that into points to, and reports whether it found an intact one.
func (c Cache) Get(section Section, key string, into any) bool {
	if c == "" {
		return false
	}
	data, err := os.ReadFile(c.path(section, key))
	return err == nil && len(data) > 4 && binary.BigEndian.Uint32(data) == crc32.ChecksumIEEE(data[4:]) && json.Unmarshal(data[4:], into) == nil
}

// Put stores an entry. It ignores errors, since the entry can be computed again.
func (c Cache) Put(section Section, key string, value any) {
	if c == "" {
		return
	}
	data, err := json.Marshal(value)
	if err != nil {
		return
	}
	if _, err := os.Stat(filepath.Join(string(c), build())); err != nil {
		c.dropOtherBuilds()
	}
	_ = storage.Publish(c.path(section, key), func(w io.Writer) error {
		_, err := w.Write(append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...))
		return err
	})
}

func (c Cache) dropOtherBuilds() {
	entries, _ := os.ReadDir(string(c))
	for _, e := range entries {
		if e.Name() != build() {
			_ = os.RemoveAll(filepath.Join(string(c), e.Name()))
		}
	}
}

// Size counts a section's entries and their bytes.
func (c Cache) Size(section Section) (entries int, bytes int64) {
	_ = filepath.WalkDir(filepath.Join(string(c), build(), string(section)), func(_ string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		if info, err := d.Info(); err == nil {
			entries, bytes = entries+1, bytes+info.Size()
		}
		return nil
	})
	return entries, bytes
}
