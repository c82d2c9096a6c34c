package text

import "testing"

func TestDecoding(t *testing.T) {
	for _, tc := range []struct {
		name, source, decoded, trimmed string
		utf16                          bool
	}{
		{"empty", "", "", "", false},
		{"no mark", "é", "é", "é", false},
		{"not UTF-8", "caf\xe9", "caf\xe9", "caf\xe9", false},
		{"UTF-8", "\ufeffé", "é", "é", false},
		{"only a mark", "\ufeff", "", "", false},
		{"little-endian", "\xff\xfe\xe9\x00", "é", "\xff\xfe\xe9\x00", true},
		{"big-endian", "\xfe\xff\x00\xe9", "é", "\xfe\xff\x00\xe9", true},
		{"half a character", "\xff\xfea\x00b", "a\ufffd", "\xff\xfea\x00b", true},
		{"half a surrogate pair", "\xff\xfea\x00\x00\xd8", "a\ufffd", "\xff\xfea\x00\x00\xd8", true},
	} {
		source := []byte(tc.source)
		if got := Decode(source); got != tc.decoded {
			t.Errorf("%s: decoded as %q", tc.name, got)
		}
		if got := TrimBOM(source); string(got) != tc.trimmed {
			t.Errorf("%s: trimmed to %q", tc.name, got)
		}
		if got := IsUTF16(source); got != tc.utf16 {
			t.Errorf("%s: IsUTF16 is %v", tc.name, got)
		}
	}
}

func TestNormalize(t *testing.T) {
	if got := Normalize([]byte("\ufeffa\r\nb\rc\n")); got != "a\nb\nc\n" {
		t.Errorf("got %q", got)
	}
}

func TestEncodingKeepsTheMark(t *testing.T) {
	for _, source := range []string{"a", "\ufeffa", "\xff\xfea\x00", "\xfe\xff\x00a"} {
		codec := Encoding([]byte(source))
		decoded, _ := codec.NewDecoder().String(source)
		if again, err := codec.NewEncoder().String(decoded); err != nil || again != source {
			t.Errorf("%q came back as %q, %v", source, again, err)
		}
	}
}
