package cli

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/wtguard/wtguard/internal/audit"
	"github.com/wtguard/wtguard/policy"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m":                  "2026-03-10T10:30:00+01:00",
		"3d":                   "2026-03-07T12:00:00+01:00",
		"1w":                   "2026-03-03T12:00:00+01:00",
		"2026-03-01":           "2026-03-01T00:00:00+01:00",
		"2026-03-01 14:30":     "2026-03-01T14:30:00+01:00",
		"2026-03-01T14:30:05Z": "2026-03-01T14:30:05Z",
	} {
		if got, err := parseSince(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("parseSince(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-2h", "-1d", "d", "yesterday", "2026-13-01", "99999999999w"} {
		if got, err := parseSince(text, now); err == nil {
			t.Errorf("parseSince(%q) = %v, want an error", text, got)
		}
	}
}

func TestProgressBar(t *testing.T) {
	var out strings.Builder
	if newProgressBar(&out, nil) != nil {
		t.Error("a pipe gets a progress bar")
	}
	start := time.Now()
	bar := progressBar{page: &page{out: &out, width: minWidth}, total: 20 << 20, due: start.Add(progressDelay)}
	bar.update(1<<20, start)
	if bar.erase(); out.Len() > 0 {
		t.Errorf("a short run prints %q", out.String())
	}
	bar.update(10<<20, start.Add(time.Second))
	bar.update(11<<20, start.Add(time.Second))
	bar.erase()
	if want := eraseLine + "auditing ━━━━━━━───────  50%  10/20 MiB" + eraseLine; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
	if line := bar.line(30 << 20); !strings.Contains(line, "100%") {
		t.Errorf("a file that grew gives %q", line)
	}
}

func TestAuditJSONIsWellFormed(t *testing.T) {
	for n := range 3 {
		var out, indented bytes.Buffer
		if err := writeAuditJSON(&out, audit.Report{Findings: make([]audit.Finding, n)}, policy.Strict); err != nil {
			t.Fatal(err)
		}
		err := json.Indent(&indented, out.Bytes(), "", "  ")
		if text := out.String(); err != nil || indented.String() != text || strings.Count(text, `"outcome"`) != n || strings.Contains(text, "null") {
			t.Errorf("%d findings: %v\n%s", n, err, text)
		}
	}
}
