package firewall

import (
	"errors"
	"net"
	"net/netip"
	"slices"

	"github.com/ti-mo/conntrack"
	"golang.org/x/sys/unix"
)

// cutFlows makes the kernel forget the connections that the rules now drop. Otherwise one
// that is offloaded, or translated by NAT, could outlive its ban.
func cutFlows(rules []Rule) (cut int, err error) {
	conn, err := conntrack.Dial(nil)
	if err != nil {
		return 0, unlessUntracked(err)
	}
	defer conn.Close()
	flows, err := conn.Dump(nil)
	if err != nil {
		return 0, unlessUntracked(err)
	}
	local := localAddresses()
	for _, flow := range flows {
		out, back := flow.TupleOrig, flow.TupleReply
		ends := []netip.Addr{out.IP.SourceAddress, out.IP.DestinationAddress, back.IP.SourceAddress}
		ports := []int{int(out.Proto.SourcePort), int(out.Proto.DestinationPort), int(back.Proto.SourcePort)}
		if !slices.ContainsFunc(ends, func(a netip.Addr) bool { return !slices.Contains(local, a) && dropped(rules, a, ports...) }) {
			continue
		}
		switch deleteErr := conn.Delete(flow); {
		case deleteErr == nil:
			cut++
		case !errors.Is(deleteErr, unix.ENOENT): // otherwise it ended by itself
			err = deleteErr
		}
	}
	return cut, err
}

// unlessUntracked passes over the errors of a kernel that tracks no connections.
func unlessUntracked(err error) error {
	if errors.Is(err, unix.EPROTONOSUPPORT) || errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EOPNOTSUPP) {
		return nil
	}
	return err
}

func localAddresses() []netip.Addr {
	assigned, _ := net.InterfaceAddrs() // with none known, every end counts as a peer
	var all []netip.Addr
	for _, a := range assigned {
		if p, err := netip.ParsePrefix(a.String()); err == nil {
			all = append(all, p.Addr())
		}
	}
	return all
}
