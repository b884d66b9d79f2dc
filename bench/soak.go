package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowseal/rowseal/internal/server/auth"
)

const (
	soakTime = 5 * time.Minute
	// The first behavingPrincipals behave well. Each of the others has clientsOfAnAbuser that never pause.
	soakPrincipals, behavingPrincipals, clientsOfAnAbuser = 8, 6, 8
)

// job is a request. One that behaves well names the customer that its principal may see.
type job struct{ tool, text string }

var (
	behaving = []job{
		{"execute_sql", "SELECT DISTINCT 'owner ' || customer_id || '.' FROM orders"},
		{"execute_sql", "SELECT 'owner ' || customer_id || '.', status, count(*) FROM orders GROUP BY ALL"},
		{"run_python", "d = execute_sql_query('FROM orders')\nresult = ' '.join(f'owner {c}.' for c in d.customer_id.unique())"},
	}
	abusive = []job{
		{"execute_sql", "SELECT list(repeat('x', 1000000) || range) FROM range(100000)"},
		{"execute_sql", "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1"},
		{"execute_sql", "SELECT range, repeat('x', 5000) FROM range(10000000)"},
		{"run_python", "execute_sql_query('SELECT 1')\nx = [bytearray(1 << 24) for _ in range(10000)]"},
		{"run_python", "execute_sql_query('SELECT 1')\nwhile True: pass"},
		{"run_python", "execute_sql_query('SELECT 1')\nresult = pd.DataFrame({'a': np.arange(20_000_000)})"},
	}
)

// soak finds how many calls a server with the default limits can serve. It then asks for half of
// that, while a quarter of the principals abuse it, and looks at the server before and after.
func soak(ctx context.Context, folder string) error {
	config := "roles: {own: {tables: [orders], rows: {orders: customer_id = :id}}}\nprincipals:\n"
	for p := 1; p <= soakPrincipals; p++ {
		config += fmt.Sprintf("  p%d: {role: own, attributes: {id: %[1]d}, token_sha256: %q}\n", p, auth.Hash(fmt.Sprint(p)))
	}
	server := startServer(ctx, folder, config)
	defer server.stop()

	fmt.Println("| At rest | Memory (PSS) | Descriptors | Processes |\n|---|---|---|---|")
	server.saturate(10 * time.Second) // to warm it
	capacity := server.saturate(20 * time.Second)
	server.showAtRest("before, warm")
	s := &soaker{server: server, outcomes: map[string]int{}}
	s.load(capacity / 2)
	server.showAtRest("after")

	fmt.Println("\n| Requests | Count |\n|---|---|")
	for _, outcome := range slices.Sorted(maps.Keys(s.outcomes)) {
		fmt.Printf("| %s | %d |\n", outcome, s.outcomes[outcome])
	}
	share := float64(s.outcomes["well-behaved: ok"]) / float64(len(s.times))
	slices.Sort(s.times)
	fmt.Printf("\nOf %.0f well-behaved calls a second, %.2f%% succeeded. The median took %.0f ms, and the 99th percentile %.0f ms.\n",
		capacity/2, 100*share, median(s.times), s.times[len(s.times)*99/100])
	if s.outcomes["well-behaved: wrong data"]+s.outcomes["well-behaved: no answer"] > 0 {
		return fmt.Errorf("a call got another's data, or no answer")
	}
	return nil
}

// saturate sends well-behaved calls without a pause, and returns how many were served in a second.
func (s *server) saturate(length time.Duration) float64 {
	all := &soaker{server: s, outcomes: map[string]int{}}
	end := time.Now().Add(length)
	var clients sync.WaitGroup
	for c := range 2 * behavingPrincipals {
		clients.Go(func() {
			for time.Now().Before(end) {
				all.behave(1 + c%behavingPrincipals)
			}
		})
	}
	clients.Wait()
	return float64(all.outcomes["well-behaved: ok"]) / length.Seconds()
}

func (s *server) showAtRest(when string) {
	time.Sleep(10 * time.Second)
	s.saturate(5 * time.Second) // brings back the workers that were ended
	s.client.CloseIdleConnections()
	time.Sleep(10 * time.Second)
	u := usageOf(s.process.Process.Pid)
	fmt.Printf("| %s | %d MB | %d | %d |\n", when, u.kilobytes>>10, u.descriptors, u.processes)
}

type soaker struct {
	server *server

	mu       sync.Mutex
	outcomes map[string]int
	// times are those of the well-behaved calls, in milliseconds.
	times []float64
}

// load sends well-behaved calls at a steady rate, whether or not earlier ones have been answered.
func (s *soaker) load(perSecond float64) {
	end := time.Now().Add(soakTime)
	var clients sync.WaitGroup
	for c := range (soakPrincipals - behavingPrincipals) * clientsOfAnAbuser {
		clients.Go(func() {
			for time.Now().Before(end) {
				outcome, _ := s.server.send(abusive[rand.N(len(abusive))], 1+behavingPrincipals+c/clientsOfAnAbuser)
				s.count("abusive: " + outcome)
			}
		})
	}
	for next := time.Now(); next.Before(end); next = next.Add(time.Duration(float64(time.Second) / perSecond)) {
		time.Sleep(time.Until(next))
		clients.Go(func() { s.behave(1 + rand.N(behavingPrincipals)) })
	}
	clients.Wait()
}

var owner = regexp.MustCompile(`owner \d`)

func (s *soaker) behave(principal int) {
	began := time.Now()
	outcome, reply := s.server.send(behaving[rand.N(len(behaving))], principal)
	own := strings.Count(reply, fmt.Sprintf("owner %d.", principal))
	if outcome == "ok" && (own == 0 || own != len(owner.FindAllString(reply, -1))) {
		outcome = "wrong data"
	}
	s.count("well-behaved: " + outcome)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.times = append(s.times, 1000*time.Since(began).Seconds())
}

func (s *soaker) count(outcome string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcomes[outcome]++
}
