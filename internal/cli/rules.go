package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wtguard/wtguard/policy"
)

func rulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules, or explain one",
		Example: `  wtguard rules
  wtguard rules git-redirect`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRule,
		RunE: func(cmd *cobra.Command, args []string) error {
			p := newPage(cmd.OutOrStdout())
			if len(args) == 0 {
				p.ruleList(policy.Rules())
				p.ruleSettings(settingsHere(), "")
				return p.flush()
			}
			rule, err := findRule(args[0])
			if err != nil {
				return err
			}
			p.rule(rule)
			p.ruleSettings(settingsHere(), rule.ID)
			return p.flush()
		},
	}
}

// settingsHere returns the configuration of the current directory. The rules can
// be looked up without it, so a failure is one more setting.
func settingsHere() []policy.Setting {
	dir, err := existingDir(".")
	if err != nil {
		return nil
	}
	guard, err := newGuard(dir, optionalProfile{}, os.Environ())
	if err != nil {
		return []policy.Setting{{Key: "error", Value: err.Error()}}
	}
	return guard.Settings()
}

// ruleSettings shows the levels that files give to a rule, or with no id to any.
func (p *page) ruleSettings(settings []policy.Setting, id policy.Rule) {
	for _, s := range settings {
		rule, ok := strings.CutPrefix(s.Key, "rules.")
		if ok && s.Source != "default" && (id == "" || rule == string(id)) {
			p.line()
			p.paragraph(yellow, "Here: ", plain, fmt.Sprintf("%s is set to %s by %s", rule, s.Value, s.Source))
		}
	}
	p.configNotes(settings)
}

func findRule(id string) (policy.RuleInfo, error) {
	var ids []string
	for _, rule := range policy.Rules() {
		if string(rule.ID) == id {
			return rule, nil
		}
		ids = append(ids, string(rule.ID))
	}
	return policy.RuleInfo{}, fmt.Errorf("unknown rule %q: want one of %s", id, strings.Join(ids, ", "))
}

func completeRule(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []cobra.Completion
	if len(args) == 0 {
		for _, rule := range policy.Rules() {
			ids = append(ids, cobra.CompletionWithDesc(string(rule.ID), rule.Summary))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (p *page) ruleList(rules []policy.RuleInfo) {
	column := 0
	for _, rule := range rules {
		column = max(column, len(rule.ID)+2)
	}
	for _, rule := range rules {
		p.paragraph(bold, pad(string(rule.ID), column), plain, rule.Summary)
	}
	p.line()
	p.paragraph(plain, "", faint, "Run 'wtguard rules ID' for a rule's details and examples.")
}

func (p *page) rule(rule policy.RuleInfo) {
	p.paragraph(bold, string(rule.ID)+": ", bold, rule.Summary)
	for paragraph := range strings.SplitSeq(rule.Detail, "\n\n") {
		p.line()
		p.paragraph(plain, "", plain, strings.Join(strings.Fields(paragraph), " "))
	}
	p.line()
	p.paragraph(cyan, "  strict:   ", plain, rule.Strict)
	p.paragraph(cyan, "  relaxed:  ", plain, rule.Relaxed)
	p.line()
	p.paragraph(plain, "", plain, "In a worktree whose main checkout is ../main:")
	p.line()
	if rule.Config != "" {
		p.code(cyan, "  config:   ", rule.Config)
	}
	p.code(red, "  refused:  ", rule.Refused)
	p.code(green, "  allowed:  ", rule.Allowed)
}
