package service

import (
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Client returns a client for asking a server under test. It follows no
// redirect, keeps no connection, and never reaches this machine by proxy.
func Client() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{Proxy: proxy, DisableKeepAlives: true, ForceAttemptHTTP2: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func proxy(req *http.Request) (*url.URL, error) {
	host := newAddress(req.URL.Hostname(), "").host
	if host == thisMachine || strings.HasSuffix(host, "."+thisMachine) || net.ParseIP(host).IsLoopback() {
		return nil, nil
	}
	return http.ProxyFromEnvironment(req)
}
