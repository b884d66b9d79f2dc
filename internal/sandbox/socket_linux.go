package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// socketPair returns the host's end and the other. With packets, each write is one message.
func socketPair(packets bool) (*net.UnixConn, *os.File, error) {
	kind := unix.SOCK_STREAM
	if packets {
		kind = unix.SOCK_SEQPACKET
	}
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "host"), os.NewFile(uintptr(fds[1]), "sandbox")
	defer ours.Close()
	var conn net.Conn
	err = unix.SetsockoptInt(fds[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1)
	if err == nil {
		conn, err = net.FileConn(ours)
	}
	if err != nil {
		closeAll(theirs)
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

func sendFiles(conn *net.UnixConn, message []byte, files []*os.File) error {
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	_, _, err := conn.WriteMsgUnix(message, unix.UnixRights(fds...), nil)
	return err
}

// receiveFolders reads a child's first message, which it sends before it has seen any script.
func receiveFolders(conn *net.UnixConn, onDisk bool) (pid int, scratch, inputs *os.Root, err error) {
	control := make([]byte, unix.CmsgSpace(unix.SizeofUcred)+unix.CmsgSpace(8))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return 0, nil, nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	var roots []*os.Root
	for _, message := range messages {
		if sender, err := unix.ParseUnixCredentials(&message); err == nil {
			pid = int(sender.Pid)
		}
		fds, _ := unix.ParseUnixRights(&message) // none in the message that names the sender
		for _, fd := range fds {
			path := fmt.Sprint("/proc/self/fd/", fd)
			if onDisk {
				path, _ = os.Readlink(path) // opening it reports a failure
			}
			if root, err := os.OpenRoot(path); err == nil {
				roots = append(roots, root)
			}
			_ = unix.Close(fd)
		}
	}
	if len(roots) != 2 {
		return 0, nil, nil, errors.Join(err, errors.New("the child sent no folders"))
	}
	return pid, roots[0], roots[1], nil
}

// isFull reports whether a folder's file system has run out of space or of files.
func isFull(folder *os.Root) bool {
	dir, err := folder.Open(".")
	if err != nil {
		return false
	}
	defer dir.Close()
	var usage unix.Statfs_t
	return unix.Fstatfs(int(dir.Fd()), &usage) == nil && (usage.Bavail == 0 || usage.Ffree == 0)
}
