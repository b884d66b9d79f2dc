package testenv

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// SharedStore returns the URLs of an empty database and an empty place in a bucket, and sets the keys for the test.
func SharedStore(t *testing.T) (store, blobs string) {
	store, _ = Database(t, "postgres", "SELECT 1")
	u, _ := url.Parse(Server(t, "s3"))
	secret, _ := u.User.Password()
	t.Setenv("AWS_ACCESS_KEY_ID", u.User.Username())
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	t.Setenv("AWS_SESSION_TOKEN", "")
	client, err := minio.New(u.Host, &minio.Options{Creds: credentials.NewEnvAWS()})
	if err != nil {
		t.Fatal(err)
	}
	if err := client.MakeBucket(t.Context(), "evidence", minio.MakeBucketOptions{}); err != nil &&
		!strings.HasPrefix(minio.ToErrorResponse(err).Code, "BucketAlready") {
		t.Fatal(err)
	}
	return store, "s3://evidence/" + rand.Text() + "?endpoint=http://" + u.Host
}
