package mockmodel

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// Move is the scripted response to one request.
type Move struct {
	text          string
	path, content string
	read          string
	command       string
	background    bool

	status int
	resets time.Time

	gate *Gate
}

// Say ends the agent's turn with plain text.
func Say(text string) Move { return Move{text: text} }

// Write returns a response that calls the CLI's editing tool to create a file, even if the CLI did not offer
// that tool.
func Write(path, content string) Move { return Move{path: path, content: content} }

// Read returns a response that calls the tool for reading a file. Codex has none.
func Read(path string) Move { return Move{read: path} }

// Shell returns a response that calls the CLI's shell tool, even if the CLI did not offer that tool.
func Shell(command string) Move { return Move{command: command} }

// Background is Shell for a command that goes on after the turn has ended. Only claude has those.
func Background(command string) Move { return Move{command: command, background: true} }

// Unauthorized returns an HTTP 401 response, as for a bad API key.
func Unauthorized() Move { return Move{status: http.StatusUnauthorized} }

// NoSuchModel returns an HTTP 404 response, as for an unknown model.
func NoSuchModel() Move { return Move{status: http.StatusNotFound} }

// UsageLimit answers that the account's quota is used up until resets. Gemini's error does not include
// the time.
func UsageLimit(resets time.Time) Move {
	return Move{status: http.StatusTooManyRequests, resets: resets}
}

// Gate lets a test delay a response.
type Gate struct {
	// Reached is closed once a request is waiting.
	Reached <-chan struct{}
	// Release lets the delayed response be sent.
	Release func()

	reach    func()
	released <-chan struct{}
}

// Hang returns a move that responds like m, but only once the gate is released or the CLI disconnects.
func Hang(m Move) (Move, *Gate) {
	reached, released := make(chan struct{}), make(chan struct{})
	m.gate = &Gate{
		Reached: reached, reach: sync.OnceFunc(func() { close(reached) }),
		released: released, Release: sync.OnceFunc(func() { close(released) }),
	}
	return m, m.gate
}

func (g *Gate) pass(ctx context.Context) bool {
	g.reach()
	select {
	case <-g.released:
		return true
	case <-ctx.Done():
		return false
	}
}

// retryAfter returns the seconds until a limit resets.
func (m Move) retryAfter() int { return int(time.Until(m.resets).Seconds()) }
