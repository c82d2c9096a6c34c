package code

import (
	"os"
	"path"
)

// Facts returns the result of parse for a file. Results are cached by content, extension and purpose, so they
// must not depend on the rest of the path, and must survive a round trip through JSON.
func Facts[T any](t *Tree, name, purpose string, parse func(source []byte) (T, error)) (facts T, err error) {
	source, id, err := t.read(path.Clean(name))
	if err != nil {
		return facts, err
	}
	key := id + "." + purpose + path.Ext(name)
	if t.cache.Get(FileSection, key, &facts) {
		return facts, nil
	}
	if facts, err = parse(source); err == nil && t.ctx.Err() == nil {
		t.cache.Put(FileSection, key, facts)
	}
	return facts, err
}

// cachedAnswer is an answer with the lookups that produced it. Saw[i] is the result of Looks[i].
type cachedAnswer[T any] struct {
	Answer T        `json:"answer"`
	Looks  []look   `json:"looks"`
	Saw    []string `json:"saw"`
}

// Answer returns the cached answer to the question if every lookup behind it still gives the same result.
// Otherwise it calls work and caches the result. t must not have been used yet.
func Answer[T any](t *Tree, question string, work func() T) T {
	key := hash([]byte(question))
	var k cachedAnswer[T]
	if t.cache.Get(AnswerSection, key, &k) && NewTree(t.ctx, t.files, t.cache, t.maxBytes).sees(k.Looks, k.Saw) {
		return k.Answer
	}
	k = cachedAnswer[T]{Answer: work()}
	for l, saw := range t.looked {
		k.Looks, k.Saw = append(k.Looks, l), append(k.Saw, saw)
	}
	if t.ctx.Err() == nil && !t.unrepeatable {
		t.cache.Put(AnswerSection, key, k)
	}
	return k.Answer
}

// LookedOutside prevents the current answer from being cached, because it depends on something outside the tree.
func (t *Tree) LookedOutside() { t.unrepeatable = true }

// Lacks makes the current answer valid only while dir, a folder outside the tree, does not exist.
func (t *Tree) Lacks(dir string) { t.looked[look{lookLacks, dir}] = "" }

// Installed reports whether a folder outside the tree exists.
func Installed(dir string) bool {
	_, err := os.Stat(dir)
	return err == nil
}

func (t *Tree) sees(looks []look, saw []string) bool {
	for i, l := range looks {
		switch l.Of {
		case lookType:
			t.typeOf(l.Path)
		case lookList:
			t.List(l.Path)
		case lookLacks:
			if !Installed(l.Path) {
				t.Lacks(l.Path)
			}
		case lookContent:
			_, _ = t.Read(l.Path)
		}
		if now, ok := t.looked[l]; !ok || now != saw[i] {
			return false
		}
	}
	return true
}
