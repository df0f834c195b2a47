// Package client speaks the hook protocols of coding agents: it turns a
// client's payload into calls for the policy, and a refusal into its reply.
//
// Each client is one file with a type that implements [Client], listed in clients.
package client

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/policy"
)

// MaxPayload is the size of the largest payload that is read. It holds a 20 MB
// file even if JSON spells every byte with six.
const MaxPayload = 128 << 20

// ErrOtherEvent reports a well-formed payload that announces no tool call, so
// that there is nothing to stop.
var ErrOtherEvent = errors.New("the hook is installed for the wrong event")

// A Client is one coding agent's side of the hook.
type Client interface {
	// Name is the client's value for the --client flag.
	Name() string
	// Decode reads a payload. env is the environment of the hook's process.
	Decode(payload Object, env []string) (Request, error)
	// Deny returns the reply that stops the call and shows the agent reason.
	// There is no reply that approves: it would skip the user's own prompts.
	Deny(reason string) []byte
}

// A Request is a tool call in terms that no longer depend on the client.
type Request struct {
	// Calls is what the tool would do. It is empty for a tool that the client's
	// decoder does not know, and then the other fields are unset.
	Calls []policy.Call
	// Worktree is a directory in the agent's own checkout, wherever the calls start.
	Worktree string
	// Env is the environment that the agent's shell starts with.
	Env []string
}

var clients = []Client{claude{}}

// Names lists the supported clients, the default first.
func Names() []string {
	names := make([]string, len(clients))
	for i, c := range clients {
		names[i] = c.Name()
	}
	return names
}

// ByName returns the client with one of the [Names].
func ByName(name string) (Client, error) {
	for _, c := range clients {
		if c.Name() == name {
			return c, nil
		}
	}
	return nil, fmt.Errorf("unknown client %q: want %s", name, strings.Join(Names(), " or "))
}

// Read decodes the payload that c sends on r.
func Read(c Client, r io.Reader, env []string) (Request, error) {
	payload, err := readObject(r, MaxPayload)
	if err != nil {
		return Request{}, fmt.Errorf("hook payload: %w", err)
	}
	request, err := c.Decode(payload, env)
	if err != nil {
		return Request{}, fmt.Errorf("hook payload: %w", err)
	}
	return request, nil
}

// getenv returns the value of a variable in env, or "".
func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// without returns env less the named variables.
func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, key)
	})
}
