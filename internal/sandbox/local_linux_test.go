package sandbox

import (
	"testing"
)

func TestAReportOutlastsAHaltThatWasNeverRead(t *testing.T) {
	ours, theirs, err := socketPair(true)
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	_, _ = theirs.WriteString(`{"peak_kb": 7}`)
	(&local{status: ours}).halt()
	_ = theirs.Close()
	if report := readExit(ours); report == nil || report.PeakKB != 7 {
		t.Errorf("%+v", report)
	}
}
