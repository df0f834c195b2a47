// Package pi holds all that is particular to the pi coding agent.
package pi

import (
	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/policy"
)

const name = "pi"

type client struct{ agent.PluginHook }

// Client answers pi's extension. Its cwd stays the session's directory.
var Client agent.Client = client{name}

var tools = agent.Tools{
	Judged: []agent.Tool{
		{Name: "bash", Kind: policy.Shell, Key: "command"},
		{Name: "powershell", Kind: policy.PowerShell, Key: "command"},
		{Name: "write", Kind: policy.WriteFiles, Key: "path"},
		{Name: "edit", Kind: policy.WriteFiles, Key: "path"},
		{Name: "read", Kind: policy.ReadFiles, Key: "path"},
		{Name: "ls", Kind: policy.SearchFiles, Key: "path"},
		{Name: "grep", Kind: policy.SearchFiles, Key: "path"},
		{Name: "find", Kind: policy.SearchFiles, Key: "path"},
	},
	// The calls that codemode makes reach the extension one by one.
	Harmless: "codemode tool_search",
}

func (client) Decode(payload agent.Object, env environ.List) (agent.Request, error) {
	request, err := tools.Request(agent.PreToolUse, payload, env)
	if err != nil {
		return agent.Request{}, err
	}
	return request, addSpellings(request.Calls, env.Get("HOME"))
}
