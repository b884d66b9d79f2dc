package evidence

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"

	"github.com/rowseal/rowseal/api"
)

// ProposalsSubject is that of the marks that hold every proposal and decision. Their kinds number them.
const ProposalsSubject = "proposals"

// CountEvents tells cheaply whether there has been a proposal or a decision since the last look.
func (s *Store) CountEvents(ctx context.Context) (count int, _ error) {
	last, err := texts(ctx, s.db, "SELECT kind FROM marks WHERE subject = $1 ORDER BY kind DESC LIMIT 1", ProposalsSubject)
	if err != nil || last == nil {
		return 0, asUnreachable(err)
	}
	return strconv.Atoi(last[0])
}

// Events returns the proposals and decisions, in order.
func (s *Store) Events(ctx context.Context) ([]string, error) {
	events, err := texts(ctx, s.db, "SELECT value FROM marks WHERE subject = $1 ORDER BY kind", ProposalsSubject)
	return events, asUnreachable(err)
}

// AddEvent stores one, and logs entry. allow gets all the earlier ones, while no other can be added.
func (s *Store) AddEvent(ctx context.Context, entry *Entry, event string, allow func(earlier []string) error) error {
	return s.write(ctx, entry, func(tx *sql.Tx) error {
		earlier, err := texts(ctx, tx, "SELECT value FROM marks WHERE subject = $1 ORDER BY kind", ProposalsSubject)
		if err != nil {
			return err
		}
		if err := allow(earlier); err != nil {
			return err
		}
		return set(ctx, tx, entry, api.Mark{Subject: ProposalsSubject, Kind: fmt.Sprintf("%09d", len(earlier)+1), Value: event})
	})
}
