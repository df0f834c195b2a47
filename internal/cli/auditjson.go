package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"github.com/wtguard/wtguard/internal/audit"
	"github.com/wtguard/wtguard/policy"
)

// An auditSummary is the output of audit --format json, up to its findings.
// Fields may be added, never removed.
type auditSummary struct {
	Profile    policy.Profile `json:"profile"`
	Failed     bool           `json:"failed"`
	Incomplete bool           `json:"incomplete"`
	audit.Report
	// Findings hides the report's, which may be too many to encode in one piece.
	Findings []audit.Finding `json:"findings"`
}

func writeAuditJSON(w io.Writer, r audit.Report, profile policy.Profile) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	r.Unplaced, r.Rebuilt, r.Damage = orEmpty(r.Unplaced), orEmpty(r.Rebuilt), orEmpty(r.Damage)
	if err := encoder.Encode(auditSummary{profile, r.Failed(), r.Incomplete(), r, []audit.Finding{}}); err != nil {
		return err
	}
	// The writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	const end = "]\n}\n"
	_, _ = out.Write(bytes.TrimSuffix(buffer.Bytes(), []byte(end)))
	encoder.SetIndent("    ", "  ")
	for i, f := range r.Findings {
		buffer.Reset()
		if i > 0 {
			buffer.WriteByte(',')
		}
		buffer.WriteString("\n    ")
		if err := encoder.Encode(f); err != nil {
			return err
		}
		_, _ = out.Write(bytes.TrimSuffix(buffer.Bytes(), []byte("\n")))
	}
	if len(r.Findings) > 0 {
		_, _ = out.WriteString("\n  ")
	}
	_, _ = out.WriteString(end)
	return out.Flush()
}
