package cli

import (
	"strings"
	"testing"

	"github.com/wtguard/wtguard/internal/state"
)

func TestFindRefusalWithSharedID(t *testing.T) {
	entries := []state.Entry{{Event: state.Refused, Hash: "3f9a1c07aa"}, {Event: state.Refused, Hash: "3f9a1c07bb"}}
	if _, err := findRefusal(entries, "3f9a1c07"); err == nil || !strings.Contains(err.Error(), "different calls") {
		t.Errorf("a shared id gave %v", err)
	}
	if got, err := findRefusal(entries, "3F9A1C07AA"); err != nil || got.Hash != entries[0].Hash {
		t.Errorf("a whole hash gave %v, %v", got, err)
	}
}
