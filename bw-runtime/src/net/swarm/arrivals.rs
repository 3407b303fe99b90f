//! Reads a bot's socket only at its tick, with the times at which the kernel took each datagram in.
//!
//! That spares the poll, and one of the two visits in each tick to a bot whose memory has left the
//! cache. Other systems read each datagram when the poll tells of it.

pub(super) use system::Arrivals;

#[cfg(target_os = "linux")]
mod system {
    use std::io::IoSliceMut;
    use std::os::fd::AsRawFd;
    use std::time::{Duration, SystemTime};

    use mio::Registry;
    use mio::net::UdpSocket;
    use nix::errno::Errno;
    use nix::sys::socket::{
        ControlMessageOwned, MsgFlags, MultiHeaders, recvmmsg, setsockopt, sockopt,
    };
    use nix::sys::time::TimeSpec;

    const BATCH: usize = 4;
    /// More than any Mercury packet. A longer datagram is cut, and so fails its checks.
    const MAX_DATAGRAM: usize = 2048;
    /// More than a socket's buffer holds, so only a flood meets this.
    const MAX_BATCHES: usize = 256;

    pub(crate) struct Arrivals {
        headers: MultiHeaders<()>,
        buffers: Box<[[u8; MAX_DATAGRAM]; BATCH]>,
        /// When the swarm's clock began, by the clock of the kernel's stamps.
        start: Duration,
    }

    impl Arrivals {
        pub(crate) fn new() -> Self {
            Self {
                headers: MultiHeaders::preallocate(BATCH, Some(nix::cmsg_space!(TimeSpec))),
                buffers: Box::new([[0; _]; _]),
                start: Duration::ZERO,
            }
        }

        /// The kernel's clock can be set, so this is done often.
        pub(crate) fn set_time(&mut self, now: Duration) {
            self.start = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(now);
        }

        /// Takes a socket off the poll, and returns whether that has worked.
        pub(crate) fn adopt(socket: &mut UdpSocket, registry: &Registry) -> bool {
            setsockopt(socket, sockopt::ReceiveTimestampns, &true).is_ok()
                && registry.deregister(socket).is_ok()
        }

        /// Hands over each datagram that is waiting, with the time of its arrival.
        #[inline]
        pub(crate) fn read(
            &mut self,
            socket: &UdpSocket,
            mut take: impl FnMut(Duration, &mut [u8]),
        ) {
            for _ in 0..MAX_BATCHES {
                let mut slices = self.buffers.each_mut().map(|it| [IoSliceMut::new(it)]);
                let flags = MsgFlags::empty();
                let results =
                    recvmmsg(socket.as_raw_fd(), &mut self.headers, &mut slices, flags, None);
                // An error from an earlier send is reported first, and datagrams may wait behind it.
                if results.as_ref().is_err_and(|&error| error != Errno::EAGAIN) {
                    continue;
                }
                let mut arrived = [(Duration::MAX, 0); BATCH];
                let mut count = 0;
                for (result, (time, length)) in results.into_iter().flatten().zip(&mut arrived) {
                    let stamp = result.cmsgs().ok().and_then(|mut messages| messages.next());
                    if let Some(ControlMessageOwned::ScmTimestampns(stamp)) = stamp {
                        *time = Duration::from(stamp).saturating_sub(self.start);
                    }
                    *length = result.bytes;
                    count += 1;
                }
                for (&(time, length), buffer) in arrived[..count].iter().zip(&mut *self.buffers) {
                    take(time, &mut buffer[..length]);
                }
                if count < BATCH {
                    return;
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::time::Duration;

    use mio::Registry;
    use mio::net::UdpSocket;

    /// It adopts no socket.
    pub(crate) struct Arrivals;

    impl Arrivals {
        pub(crate) fn new() -> Self {
            Self
        }

        pub(crate) fn set_time(&mut self, _: Duration) {}

        pub(crate) fn adopt(_: &mut UdpSocket, _: &Registry) -> bool {
            false
        }

        pub(crate) fn read(&mut self, _: &UdpSocket, _: impl FnMut(Duration, &mut [u8])) {}
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::time::Duration;

    use mio::net::UdpSocket;
    use mio::{Interest, Poll, Token};

    use super::Arrivals;

    #[test]
    fn more_than_a_batch_is_read_in_order_from_behind_an_error() {
        let bind = || UdpSocket::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let (server, mut bot) = (bind(), bind());
        bot.connect(server.local_addr().unwrap()).unwrap();
        let poll = Poll::new().unwrap();
        poll.registry().register(&mut bot, Token(0), Interest::READABLE).unwrap();
        assert!(Arrivals::adopt(&mut bot, poll.registry()));
        let mut arrivals = Arrivals::new();
        let start = Duration::from_secs(100);
        arrivals.set_time(start);
        for number in 0..9 {
            server.send_to(&[number], bot.local_addr().unwrap()).unwrap();
        }
        // The server keeps its port, but now refuses all but itself.
        server.connect(server.local_addr().unwrap()).unwrap();
        bot.send(b"refused").unwrap();

        let mut read = Vec::new();
        arrivals.read(&bot, |time, datagram| {
            assert!((start..2 * start).contains(&time), "{time:?}");
            read.extend_from_slice(datagram);
        });
        assert_eq!(read, Vec::from_iter(0..9));
    }
}
