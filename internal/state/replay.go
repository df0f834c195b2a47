package state

import (
	"fmt"
	"slices"

	"github.com/wtguard/wtguard/policy"
	"github.com/wtguard/wtguard/shellparse"
)

// Replay returns an entry's calls, to be judged again. The log does not record their dialect.
func (e Entry) Replay(dialect shellparse.Dialect) ([]policy.Call, error) {
	if e.Cut > 0 {
		return nil, fmt.Errorf("the log has only the start of the call %s, so it cannot be judged again", e.ID)
	}
	calls := make([]policy.Call, len(e.Calls))
	for i, logged := range e.Calls {
		kind := slices.Index(kindNames[:], logged.Kind)
		if kind < 0 {
			return nil, fmt.Errorf("the call %s is of the unknown kind %q: upgrade wtguard", e.ID, logged.Kind)
		}
		calls[i] = policy.Call{
			Kind: policy.CallKind(kind), Dir: logged.Dir, Command: logged.Command, Paths: logged.Paths,
			Dialect: dialect,
		}
	}
	return calls, nil
}
