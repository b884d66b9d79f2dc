package bundle

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
)

// The limits on a bundle. Nothing in it is compressed, so it is never larger in memory than on disk.
const (
	MostBytes = 1 << 30
	mostFiles = 10_000
)

// The names of the list of hashes, and of its signature.
const sumsName, signatureName = "SHA256SUMS", "SHA256SUMS.sig"

// fileName matches all the others that a bundle may have.
var fileName = regexp.MustCompile(`^(bundle\.json|report\.html|records/[0-9]{1,5}\.json|content/[0-9a-f]{64})$`)

// sumsOf writes the hashes of some files as sha256sum does.
func sumsOf(files map[string][]byte) (sums []byte) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(files[name]), name)
	}
	return sums
}

// pack writes the one form that a bundle of some files can have: stored, in the order of their names, and with no times.
func pack(files map[string][]byte, signature []byte) ([]byte, error) {
	all := maps.Clone(files)
	all[sumsName], all[signatureName] = sumsOf(files), signature
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		const zipVersion, firstDay = 20, 0x21 // 1980-01-01, as MS-DOS wrote it
		size := uint64(len(all[name]))
		w, err := archive.CreateRaw(&zip.FileHeader{
			Name: name, CreatorVersion: zipVersion, ReaderVersion: zipVersion, ModifiedDate: firstDay, //nolint:staticcheck // CreateRaw goes by no other
			CRC32: crc32.ChecksumIEEE(all[name]), CompressedSize64: size, UncompressedSize64: size,
		})
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(all[name]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

func broken(format string, args ...any) *fault.Error {
	return fault.New(fault.Corrupt, "the bundle fails: "+format, args...)
}

// unpack returns the files of a bundle that a key has signed. Nothing else of it is parsed until that is known.
func unpack(packed []byte, key ed25519.PublicKey) (map[string][]byte, error) {
	if len(packed) > MostBytes {
		return nil, fault.New(fault.InputTooLarge, "a bundle may have %d MB", MostBytes>>20)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil || len(archive.File) > mostFiles {
		return nil, broken("it is no zip file of up to %d files", mostFiles)
	}
	files, left := map[string][]byte{}, uint64(len(packed))
	for _, f := range archive.File {
		isKnown := fileName.MatchString(f.Name) || f.Name == sumsName || f.Name == signatureName
		start, err := f.DataOffset()
		if !isKnown || err != nil || f.CompressedSize64 > left || start < 0 || uint64(start)+f.CompressedSize64 > uint64(len(packed)) {
			return nil, broken("it has a file that no bundle has, or one that is cut short")
		}
		files[f.Name], left = packed[start:uint64(start)+f.CompressedSize64], left-f.CompressedSize64
	}
	sums, signature := files[sumsName], files[signatureName]
	delete(files, sumsName)
	delete(files, signatureName)
	if !ed25519.Verify(key, sums, signature) {
		return nil, broken("its signature is not that of this key").WithHint("Either the bundle has been changed, or another store has signed it.")
	}
	if !bytes.Equal(sums, sumsOf(files)) {
		return nil, broken("its files do not have the hashes that were signed")
	}
	if again, err := pack(files, signature); err != nil || !bytes.Equal(again, packed) {
		return nil, broken("its files are sound, but the zip file around them has been changed")
	}
	return files, nil
}

// PEM writes a public key as openssl does.
func PEM(key ed25519.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // its type is a known one
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

// ParseKey takes what [PEM] gives, or the one line within that.
func ParseKey(text string) (ed25519.PublicKey, error) {
	der, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(text)) // what is neither fails below
	if block, _ := pem.Decode([]byte(strings.TrimSpace(text))); block != nil {
		der = block.Bytes
	}
	parsed, _ := x509.ParsePKIXPublicKey(der)
	key, isRight := parsed.(ed25519.PublicKey)
	if !isRight {
		return nil, fault.New(fault.InvalidArgument, "the key is no Ed25519 public key").WithHint("Give what `rowseal key` prints for the store that made the bundle.")
	}
	return key, nil
}
