package evidence

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"time"
)

// SigningKey returns the one with which the store's bundles are signed. It comes from the mask key and a random salt
// together: a database may see the first, and whoever is handed the records has the second.
func (s *Store) SigningKey(ctx context.Context) (ed25519.PrivateKey, error) {
	const name, years = "signing salt", 1000
	secret, err := s.MaskKey(ctx)
	if err != nil {
		return nil, err
	}
	salt, err := s.StateOr(ctx, State{Key: name, Value: rand.Text(), Expires: time.Now().AddDate(years, 0, 0)})
	if err != nil {
		return nil, err
	}
	seed, err := hkdf.Key(sha256.New, []byte(secret), []byte(salt), "rowseal bundle", ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	return ed25519.NewKeyFromSeed(seed), nil
}
