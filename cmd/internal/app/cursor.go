package app

import (
	"fmt"
	"os"
	"path/filepath"
)

// cursor is how far a subscriber has read. It moves only after an event is
// handled, so a kill may repeat one and never skips one.
type cursor struct {
	run  string
	at   int
	file *os.File
}

func (p *Project) openCursor(opts EventOptions, run string) (*cursor, error) {
	c := &cursor{run: run, at: opts.Since}
	if opts.Durable == "" {
		return c, nil
	}
	path := filepath.Join(p.Store, "subscribers", run, opts.Durable)
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		c.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("keep the subscriber's place: %w", err)
	}
	var kept int
	_, _ = fmt.Fscan(c.file, &kept) // if the file is empty or damaged, start from the beginning
	c.at = max(c.at, kept)
	return c, nil
}

func (c *cursor) advance() error {
	c.at++
	if c.file == nil {
		return nil
	}
	_, err := c.file.WriteAt(fmt.Appendf(nil, "%20d\n", c.at), 0)
	return err
}

func (c *cursor) close() {
	if c != nil && c.file != nil {
		c.file.Close()
	}
}
