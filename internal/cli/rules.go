package cli

import (
	"fmt"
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
				return p.flush()
			}
			rule, err := findRule(args[0])
			if err != nil {
				return err
			}
			p.rule(rule)
			return p.flush()
		},
	}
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
	p.code(red, "  refused:  ", rule.Refused)
	p.code(green, "  allowed:  ", rule.Allowed)
}
