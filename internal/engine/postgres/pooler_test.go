package postgres

import (
	"sync"
	"testing"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/enginetest"
	"github.com/rowseal/rowseal/internal/testenv"
)

func TestAPoolerSurvivesTimeouts(t *testing.T) {
	t.Parallel()
	direct, admin := testenv.Database(t, "postgres", setup)
	address, crashed := testenv.Pooler(t, direct)
	s := enginetest.Subject{Engine: open(t, address), Dialect: "postgres"}
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for range 10 {
				_, failure := s.Unguarded(t, "SELECT pg_sleep(60)", engine.Limits{Timeout: 150 * time.Millisecond, MaxBytes: 1 << 20})
				if failure == nil || failure.Code != fault.Timeout {
					t.Errorf("got %v, want a timeout", failure)
				}
			}
		})
	}
	clients.Wait()
	testenv.Await(t, "the queries to stop", func() bool {
		running := 1
		_ = admin.QueryRow("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'").Scan(&running)
		return running == 0
	})
	select {
	case <-crashed:
		t.Fatal("the pooler has crashed")
	default:
		s.Expect(t, "SELECT count(*) FROM numbers", "[[1000]]")
	}
}
