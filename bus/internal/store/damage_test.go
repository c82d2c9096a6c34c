package store

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

func FuzzBlock(f *testing.F) {
	f.Add(append([]byte{40, 0, 0, 0}, make([]byte, 40)...))
	f.Fuzz(func(t *testing.T, block []byte) {
		if whole := wholeMessages(block, "1"); len(whole) > len(block) || !bytes.Equal(wholeMessages(whole, "1"), whole) {
			t.Errorf("%x became %x", block, whole)
		}
	})
}

func TestEveryFlippedBitInABlockIsSeen(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(t.Context(), dir)
	for n := uint64(0); n < 3 && err == nil; n++ {
		_, err = s.JS.Publish(t.Context(), HistoryPrefix+"run", []byte("a record"), jetstream.WithExpectLastSequencePerSubject(n))
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Close()
	block, err := os.ReadFile(filepath.Join(dir, "jetstream/$G/streams", HistoryStream, "msgs/1.blk"))
	if err != nil || len(wholeMessages(block, "1")) != len(block) {
		t.Fatalf("the server lays messages out in a way that scrub does not know (%v)", err)
	}
	for bit := range 8 * len(block) {
		block[bit/8] ^= 1 << (bit % 8)
		if lost := len(block) - len(wholeMessages(block, "1")); lost == 0 || lost > len(block)/2 {
			t.Errorf("bit %d cost %d of %d bytes", bit, lost, len(block))
		}
		block[bit/8] ^= 1 << (bit % 8)
	}
}
