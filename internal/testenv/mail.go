package testenv

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/wneessen/go-mail"
)

// Mailbox has what an SMTP server on loopback has been sent.
type Mailbox struct {
	URL string
	mu  sync.Mutex
	// refused is a recipient that it turns away.
	refused string
	mails   []string
}

// NewMailbox starts the server. It wants the password that URL has.
func NewMailbox(t testing.TB) *Mailbox {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	box := &Mailbox{URL: "smtp://user:secret@" + listener.Addr().String()}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{box: box}, nil }))
	server.AllowInsecureAuth = true
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return box
}

// Refuse turns one recipient away from now on.
func (b *Mailbox) Refuse(recipient string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refused = recipient
}

// Take returns the mails since the last time, each as its recipients, its subject and its decoded parts.
func (b *Mailbox) Take() (mails []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	mails, b.mails = b.mails, nil
	return mails
}

type mailSession struct {
	box    *Mailbox
	isUser bool
	to     []string
}

func (s *mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		s.isUser = password == "secret"
		return nil
	}), nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	if !s.isUser {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.box.mu.Lock()
	defer s.box.mu.Unlock()
	if to == s.box.refused {
		return errors.New("the mailbox is full")
	}
	s.to = append(s.to, to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	message, err := mail.EMLToMsgFromReader(r)
	if err != nil {
		return err
	}
	subject, err := new(mime.WordDecoder).DecodeHeader(strings.Join(message.GetGenHeader(mail.HeaderSubject), ""))
	text := bytes.NewBufferString(strings.Join(s.to, ",") + " | " + subject + " | ")
	for _, part := range message.GetParts() {
		content, _ := part.GetContent() // it is in memory
		text.Write(content)
	}
	for _, file := range message.GetAttachments() {
		text.WriteString(" | " + file.Name)
	}
	s.box.mu.Lock()
	defer s.box.mu.Unlock()
	s.box.mails = append(s.box.mails, text.String())
	return err
}

func (s *mailSession) Reset()        { s.to = nil }
func (s *mailSession) Logout() error { return nil }
