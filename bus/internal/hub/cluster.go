package hub

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tenaz/tenaz/storage"
)

// PrepareCluster writes to dir the roles' credentials, and the secrets that the
// config in deploy/ reads. The hosts are the names or addresses by which the
// nodes reach each other. Credentials that are there already stay valid.
func PrepareCluster(dir string, hosts []string) error {
	if len(hosts) == 0 {
		return AddressError{errors.New("name the cluster's hosts, with commas between them")}
	}
	for _, host := range hosts {
		if !isHost(host) {
			return AddressError{fmt.Errorf("%q is no host; give each node's name or IP address, without a port", host)}
		}
	}
	lock, err := lockHub(dir)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Release() }()
	s, err := keepSecrets(dir)
	if err != nil {
		return err
	}
	certificate, key, err := s.authority.issue(hosts)
	if err != nil {
		return err
	}
	return errors.Join(
		storage.WritePrivate(filepath.Join(dir, "passwords.conf"), []byte(s.config())),
		storage.WritePrivate(filepath.Join(dir, "node.pem"), certificate),
		storage.WritePrivate(filepath.Join(dir, "node.key"), key),
	)
}
