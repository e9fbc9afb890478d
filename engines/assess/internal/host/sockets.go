package host

import (
	"encoding/binary"
	"encoding/hex"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Socket is one line of a table in /proc/net. gopsutil leaves out the inode, without which
// a descriptor cannot be told from another, and packet and raw sockets.
type Socket struct {
	Protocol      string // tcp, udp, raw or packet
	Local, Remote netip.AddrPort
	Listening     bool
	Inode         string
}

// Net is one network namespace's sockets, by inode.
type Net struct {
	Own     bool // the one that Glovebox is in
	Sockets map[string]Socket
}

// Socket returns the internet, raw or packet socket that a descriptor is, if it is one.
func (p *Process) Socket(fd int) (Socket, bool) {
	inode, isSocket := strings.CutPrefix(p.FDs[fd], "socket:[")
	if !isSocket || p.Net == nil {
		return Socket{}, false
	}
	s, ok := p.Net.Sockets[strings.TrimSuffix(inode, "]")]
	return s, ok
}

func (p *Process) joinSockets(nets map[string]*Net) {
	namespace, err := os.Readlink(p.Proc("ns/net"))
	if err != nil {
		return
	}
	if nets[namespace] == nil {
		own, _ := os.Readlink("/proc/self/ns/net")
		nets[namespace] = &Net{namespace == own, ReadSockets(p.Proc("net"))}
	}
	p.Net = nets[namespace]
	for _, fd := range slices.Sorted(maps.Keys(p.FDs)) {
		if s, ok := p.Socket(fd); ok {
			p.Sockets = append(p.Sockets, s)
		}
	}
}

// ReadSockets reads the tables in a process's net folder. One that a kernel lacks is empty.
func ReadSockets(dir string) map[string]Socket {
	const tcpListen, firstEphemeral = "0A", 32768
	sockets := map[string]Socket{}
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6", "raw", "raw6", "packet"} {
		text, _ := os.ReadFile(dir + "/" + table)
		_, rows, _ := strings.Cut(string(text), "\n")
		for row := range strings.Lines(rows) {
			s, f := Socket{Protocol: strings.TrimSuffix(table, "6")}, strings.Fields(row)
			switch {
			case table == "packet" && len(f) > 8:
				s.Inode = f[8]
			case len(f) > 9 && f[9] != "0": // one in TIME_WAIT has no inode
				s.Local, s.Remote, s.Inode = parseEndpoint(f[1]), parseEndpoint(f[2]), f[9]
				s.Listening = s.Protocol == "tcp" && f[3] == tcpListen || s.Protocol == "udp" && s.Remote.Port() == 0 && s.Local.Port() < firstEphemeral
			default:
				continue
			}
			sockets[s.Inode] = s
		}
	}
	return sockets
}

// parseEndpoint reads an address that is written as 32-bit words in the host's byte order.
func parseEndpoint(text string) netip.AddrPort {
	address, portHex, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(address)
	for word := range slices.Chunk(raw, 4) {
		if len(word) == 4 {
			binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
		}
	}
	a, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portHex, 16, 16)
	return netip.AddrPortFrom(a.Unmap(), uint16(port))
}
