package hub

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/tenaz/tenaz/storage"
)

// Role is what a client of a hub may do. It is also its NATS user name.
type Role string

// The roles, whose rights are in accounts.conf.
const (
	AsRun        Role = "run"
	AsWorker     Role = "worker"
	AsSubscriber Role = "subscriber"
)

var roles = []Role{AsRun, AsWorker, AsSubscriber}

// CredsFile returns where a hub that lives in dir writes the role's credentials.
func (r Role) CredsFile(dir string) string { return filepath.Join(dir, string(r)+".creds") }

// Owns reports whether a file holds the role's credentials.
func (r Role) Owns(credsFile string) bool {
	_, err := readCredentials(credsFile, r)
	return err == nil
}

const (
	authorityName  = "authority.pem"
	maxCredentials = 64 << 10
)

// passwordForm matches only passwords that are safe to quote in a NATS server's config.
var passwordForm = regexp.MustCompile(`^[A-Za-z0-9]{16,}$`)

// credentials is the content of a .creds file.
type credentials struct {
	role      Role
	password  string
	authority *x509.Certificate
}

func (c credentials) text() []byte {
	return fmt.Appendf(nil, "# Credentials for a Tenaz hub. Keep them secret.\nuser = %q\npassword = %q\nauthority = '''\n%s'''\n",
		c.role, c.password, certificatePEM(c.authority.Raw))
}

func readCredentials(path string, role Role) (credentials, error) {
	cure := fmt.Sprintf("use a copy of the %s that `tenaz serve` wrote", role.CredsFile(""))
	if path == "" {
		return credentials{}, fmt.Errorf("a hub needs credentials: give --creds FILE or set TENAZ_CREDS, and %s", cure)
	}
	// Secret stores often mount a file as a symbolic link.
	target, err := filepath.EvalSymlinks(path)
	var text []byte
	if err == nil {
		text, err = storage.ReadAtMost(target, maxCredentials)
	}
	if err != nil {
		return credentials{}, fmt.Errorf("cannot read the credentials %s (%w); %s", path, err, cure)
	}
	c, ok := parseCredentials(text)
	if !ok {
		return credentials{}, fmt.Errorf("%s is damaged, or is no Tenaz credentials file; %s", path, cure)
	}
	if c.role != role {
		return credentials{}, fmt.Errorf("%s holds a %s's credentials, not a %s's; %s", path, c.role, role, cure)
	}
	return c, nil
}

// parseCredentials parses a .creds file. It returns no error text, since that might quote the password.
func parseCredentials(text []byte) (credentials, bool) {
	var file struct {
		User                Role
		Password, Authority string
	}
	if toml.Unmarshal(text, &file) != nil || !slices.Contains(roles, file.User) || !passwordForm.MatchString(file.Password) {
		return credentials{}, false
	}
	block, _ := pem.Decode([]byte(file.Authority))
	if block == nil {
		return credentials{}, false
	}
	authority, err := x509.ParseCertificate(block.Bytes)
	return credentials{file.User, file.Password, authority}, err == nil
}

// secrets is a hub's identity: its passwords and certificate authority. Rebuilding it takes all three .creds
// files.
type secrets struct {
	passwords map[Role]string
	authority authority
}

// keepSecrets reads the hub's secrets from dir, or generates and saves them if it has none. The caller must
// hold dir's lock.
func keepSecrets(dir string) (secrets, error) {
	load := newSecrets
	if slices.ContainsFunc(roles, func(r Role) bool {
		_, err := os.Lstat(r.CredsFile(dir))
		return !errors.Is(err, fs.ErrNotExist)
	}) {
		load = readSecrets
	}
	s, err := load(dir)
	if err != nil {
		return secrets{}, err
	}
	return s, storage.WriteFile(filepath.Join(dir, authorityName), certificatePEM(s.authority.certificate.Raw))
}

func newSecrets(dir string) (secrets, error) {
	s := secrets{passwords: map[Role]string{}}
	for _, role := range roles {
		s.passwords[role] = rand.Text()
	}
	var err error
	if s.authority, err = newAuthority(s.passwords); err != nil {
		return secrets{}, err
	}
	for _, role := range roles {
		if err := storage.WritePrivate(role.CredsFile(dir), credentials{role, s.passwords[role], s.authority.certificate}.text()); err != nil {
			return secrets{}, err
		}
	}
	return s, nil
}

func readSecrets(dir string) (secrets, error) {
	const cure = "restore it from a copy, or delete all three to have new ones made, which every client will then need"
	s := secrets{passwords: map[Role]string{}}
	for _, role := range roles {
		c, err := readCredentials(role.CredsFile(dir), role)
		if err != nil {
			return secrets{}, fmt.Errorf("the hub needs its three .creds files, and %s is missing, unreadable or damaged; %s", role.CredsFile(dir), cure)
		}
		s.passwords[role], s.authority.certificate = c.password, c.authority
	}
	var err error
	if s.authority.key, err = authorityKey(s.passwords); err != nil {
		return secrets{}, err
	}
	if !s.authority.key.PublicKey.Equal(s.authority.certificate.PublicKey) {
		return secrets{}, fmt.Errorf("one of the .creds files in %s was edited, or is another hub's; %s", dir, cure)
	}
	return s, nil
}

// config returns NATS config text that defines the password variables used by accounts.conf.
func (s secrets) config() string {
	var b strings.Builder
	for _, role := range roles {
		fmt.Fprintf(&b, "%s_PASSWORD = %q\n", strings.ToUpper(string(role)), s.passwords[role])
	}
	return b.String()
}
