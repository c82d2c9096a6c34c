package hub

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// hubName is the server name in every hub's certificate, and the one that clients verify whatever address they
// dial. Hubs are told apart by their certificate authorities, as each has its own.
const hubName = "tenaz-hub"

// authority is the certificate authority of one hub or cluster.
type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// authorityKey derives the certificate authority's private key from the three roles' passwords. The key is
// never stored, so the .creds files alone are enough to restore a hub.
func authorityKey(passwords map[Role]string) (*ecdsa.PrivateKey, error) {
	var secret []byte
	for _, role := range roles {
		secret = append(secret, passwords[role]+"\n"...)
	}
	raw, err := hkdf.Key(sha256.New, secret, nil, "tenaz hub authority", 32)
	if err != nil {
		return nil, err
	}
	return ecdsa.ParseRawPrivateKey(elliptic.P256(), raw)
}

func newAuthority(passwords map[Role]string) (authority, error) {
	key, err := authorityKey(passwords)
	if err != nil {
		return authority{}, err
	}
	template := certificateFor("Tenaz hub authority")
	template.IsCA, template.MaxPathLenZero, template.KeyUsage = true, true, x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return authority{}, err
	}
	certificate, err := x509.ParseCertificate(der)
	return authority{certificate, key}, err
}

// issue returns a new server certificate and key, in PEM. The certificate also names hosts, because ordinary
// NATS clients and other cluster nodes verify the name that they dial.
func (a authority) issue(hosts []string) (certificate, key []byte, err error) {
	template := certificateFor(hubName)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	for _, host := range append([]string{hubName, "localhost", "127.0.0.1", "::1"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if hostForm.MatchString(host) {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, private.Public(), a.key)
	if err != nil {
		return nil, nil, err
	}
	key, err = x509.MarshalPKCS8PrivateKey(private)
	return certificatePEM(der), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), err
}

// certificateFor returns a certificate template. It is valid for 30 years, so that nobody has to renew it, and
// is backdated for clients whose clocks are behind.
func certificateFor(name string) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             now.AddDate(-1, 0, 0),
		NotAfter:              now.AddDate(30, 0, 0),
		BasicConstraintsValid: true,
	}
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// trusting returns a TLS config that accepts only hub certificates signed by authority.
func trusting(authority *x509.Certificate) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(authority)
	return &tls.Config{RootCAs: roots, ServerName: hubName, MinVersion: tls.VersionTLS12}
}
