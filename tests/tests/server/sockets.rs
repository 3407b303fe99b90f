//! The server on real loopback sockets, with real keys.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use bw_runtime::discovery::{Answer, ProbeReply, Query};
use bw_runtime::login::LoginMessage;
use bw_runtime::mercury::Bundle;
use bw_runtime::session::{Output, Session};
use bw_runtime::{Connection, Pose, PublicKey, Transport};
use bw_server::{Backend, Config, Database, Departure, Running, Server};

use crate::lab::{Entities, Lab, SECOND, server};

pub(crate) fn spawn(config: Config, backend: Backend) -> Running<Lab> {
    Server::bind(config, backend, server::definitions(), Lab::default()).unwrap().spawn().unwrap()
}

fn join(
    server: &Running<Lab>,
    key: PublicKey,
    name: &str,
    transport: Transport,
) -> Connection<Entities> {
    let mut connection =
        Connection::new(Entities, bw_runtime::Config { transport, ..bw_runtime::Config::new(key) })
            .unwrap();
    connection.log_on(&server.address().to_string(), name, "wonderland").unwrap();
    run_until(&mut connection, |it| it.world().entities().count() > 0);
    connection
}

fn run_until(
    connection: &mut Connection<Entities>,
    condition: impl Fn(&Connection<Entities>) -> bool,
) {
    let start = Instant::now();
    while !condition(connection) {
        assert!(start.elapsed() < 60 * SECOND);
        let dt = connection.wait(SECOND / 10).unwrap();
        connection.update(dt, &mut ()).unwrap();
    }
}

#[test]
fn clients_of_all_transports_meet_despite_rubbish_and_are_logged_off_at_the_end() {
    let server = spawn(Config::local(), Backend::temporary());
    let mut random = fastrand::Rng::with_seed(1);
    let noise = UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut rubbish = || Vec::from_iter((0..random.usize(..600)).map(|_| random.u8(..)));
    let _silent = TcpStream::connect(server.address()).unwrap();
    for _ in 0..50 {
        noise.send_to(&rubbish(), server.address()).unwrap();
        TcpStream::connect(server.address()).unwrap().write_all(&rubbish()).ok();
    }

    let transports = [Transport::Udp, Transport::Tcp, Transport::WebSocket];
    let mut clients = transports.map(|it| join(&server, server.public_key(), &it.to_string(), it));
    for client in &mut clients {
        run_until(client, |it| it.world().entities().count() == 3);
    }
    let stopping = std::thread::spawn(|| server.stop().unwrap());
    for client in &mut clients {
        run_until(client, |it| !it.is_active());
    }
    let departures = stopping.join().unwrap().departures;
    assert_eq!(Vec::from_iter(departures.into_iter().map(|it| it.1)), vec![Departure::Shutdown; 3]);
}

#[test]
fn a_folder_keeps_its_key_to_its_owner_and_serves_one_server() {
    let folder = tempfile::tempdir().unwrap();
    let backend = Backend::open(&folder).unwrap();
    let key = PublicKey::from_file(folder.path().join("loginapp.pubkey")).unwrap();
    assert!(
        Backend::open(&folder).err().unwrap().to_string().contains("another server is running")
    );
    #[cfg(unix)]
    for name in ["loginapp.privkey", "server.db"] {
        let metadata = folder.path().join(name).metadata().unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o777, 0o600);
    }
    drop(backend);

    let server =
        spawn(Config { guests: false, ..Config::local() }, Backend::open(&folder).unwrap());
    Database::open(&folder).unwrap().add_account("alice", "wonderland").unwrap();
    let connection = join(&server, key, "alice", Transport::Udp);
    assert_eq!(connection.world().player_as::<arena::Avatar>().unwrap().props().name, "alice");
}

/// Polls the server until it has had every chance to answer.
fn ask(server: &mut Server<Lab>, to: std::net::SocketAddrV4, datagram: &[u8]) -> Option<Vec<u8>> {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut buffer = [0; 2048];
    socket.set_nonblocking(true).unwrap();
    socket.send_to(datagram, to).unwrap();
    let mut poll = |_| {
        server.poll(Duration::from_millis(20)).ok().and_then(|()| socket.recv(&mut buffer).ok())
    };
    (0..10).find_map(&mut poll).map(|length| buffer[..length].into())
}

#[test]
fn probes_and_searches_are_answered_only_when_asked_for() {
    let mut probe = Bundle::new(Transport::Udp);
    LoginMessage::Probe { reply_id: 5 }.write(&mut probe);
    let probe = probe.to_datagram().unwrap();
    let query = Query::default().to_datagram().unwrap();
    let bind = |config| bind(config, Lab::default());

    let mut quiet = bind(Config::local());
    let address = quiet.address();
    assert_eq!((ask(&mut quiet, address, &probe), ask(&mut quiet, address, &query)), (None, None));

    // That leaves a port that is known to be free.
    drop(quiet);
    let mut open = bind(Config {
        name: "Lab".into(),
        answers_probes: true,
        discovery_address: Some(address),
        ..Config::local()
    });
    let own = open.address();
    let reply = ProbeReply::from_datagram(&mut ask(&mut open, own, &probe).unwrap(), 5).unwrap();
    assert_eq!(reply.get("hostName").unwrap(), "Lab");
    let answer = Answer::decode(&ask(&mut open, address, &query).unwrap()).unwrap();
    assert_eq!(
        (answer.login_apps[0].port, answer.login_apps[0].user.to_string()),
        (own.port(), "Lab".into())
    );
}

/// Runs until the one client that there is has gone.
fn departure(server: &mut Server<Lab>) -> Departure {
    while server.game().0.departures.is_empty() {
        server.poll(SECOND).unwrap();
    }
    server.game().0.departures.remove(0).1
}

/// Logs in by hand, with the server polled in turn, and returns the session's stream.
fn log_in_over(transport: Transport, server: &mut Server<Lab>) -> TcpStream {
    let config = bw_runtime::Config { transport, ..bw_runtime::Config::new(server.public_key()) };
    let mut session = Session::new(Entities, config);
    session.log_on(&server.address().to_string(), "alice", "").unwrap();
    let mut socket = None;
    let mut buffer = [0; 4096];
    while session.world().player().is_none() {
        session.begin_frame(Duration::ZERO, Duration::ZERO);
        if let Some((link, stream)) = &mut socket
            && let Ok(length) = TcpStream::read(stream, &mut buffer)
        {
            session.receive(*link, &mut buffer[..length], &mut ());
        }
        session.end_frame(&mut ()).unwrap();
        session.transmit(|output| match output {
            Output::Open { link, address, .. } => {
                let (_, stream) = socket.insert((link, TcpStream::connect(address).unwrap()));
                stream.set_nonblocking(true).unwrap();
            }
            Output::Send { bytes, .. } => socket.as_mut().unwrap().1.write_all(bytes).unwrap(),
            _ => {}
        });
        server.poll(SECOND / 100).unwrap();
    }
    socket.unwrap().1
}

fn bind(config: Config, game: Lab) -> Server<Lab> {
    Server::bind(config, Backend::temporary(), server::definitions(), game).unwrap()
}

#[test]
fn a_stream_that_is_reset_has_not_logged_off() {
    let mut server = bind(Config::local(), Lab::default());
    let stream = log_in_over(Transport::Tcp, &mut server);
    // Closing a socket with bytes unread resets it.
    while stream.peek(&mut [0]).is_err() {
        server.poll(SECOND).unwrap();
    }
    drop(stream);
    assert_eq!(departure(&mut server), Departure::Lost(ErrorKind::ConnectionReset));
    assert_eq!(server.stats().dropped, 1);
}

#[test]
fn a_client_that_pings_and_never_reads_is_dropped() {
    let mut server = bind(Config::local(), Lab::default());
    let mut stream = log_in_over(Transport::WebSocket, &mut server);
    let pings = [&[0x89, 0x80 | 125, 0, 0, 0, 0][..], &[7; 125]].concat().repeat(100);
    for _ in 0..200 {
        stream.write_all(&pings).unwrap();
        server.poll(Duration::ZERO).unwrap();
    }
    assert!(matches!(departure(&mut server), Departure::Broken(_) | Departure::Flooding));
}

/// It counts ticks, not seconds, so that a busy machine changes nothing.
#[test]
fn a_server_whose_ticks_are_all_late_reads_all_its_input_between_them() {
    const CLIENTS: usize = 150;
    for transport in [Transport::Udp, Transport::Tcp] {
        let mut server = bind(Config::local(), Lab::default());
        let config =
            bw_runtime::Config { transport, ..bw_runtime::Config::new(server.public_key()) };
        let mut clients = Vec::from_iter((0..CLIENTS).map(|number| {
            let mut client = Connection::new(Entities, config.clone()).unwrap();
            client.log_on(&server.address().to_string(), number.to_string(), "").unwrap();
            client
        }));
        let update = |clients: &mut [Connection<Entities>]| {
            for it in clients.iter_mut() {
                it.update(Duration::ZERO, &mut ()).unwrap();
            }
        };
        while clients.iter().any(|client| client.world().entities().count() < CLIENTS) {
            update(&mut clients);
            server.poll(SECOND / 100).unwrap();
        }

        server.game().0.tick_work = SECOND * 3 / 20;
        for _ in 0..10 {
            update(&mut clients);
            server.poll(SECOND).unwrap();
        }
        assert!(server.stats().is_overloaded);
        server.game().0.moves.clear();
        for client in &mut clients {
            for x in [1.0, 2.0, 3.0] {
                client.world().player().unwrap().move_to(Pose::at([x, 0.0, 0.0])).unwrap();
                client.flush();
            }
        }
        server.poll(SECOND).unwrap();
        assert_eq!(server.game().0.moves.len(), 3 * CLIENTS, "{transport}");
        server.game().0.tick_work = Duration::ZERO;
    }
}

/// It listens on every address, but only loopback ones are ever sent to.
#[cfg(target_os = "linux")]
#[test]
fn a_server_on_a_wildcard_address_answers_from_the_one_that_was_asked() {
    let server = spawn(
        Config { address: "0.0.0.0:0".parse().unwrap(), ..Config::local() },
        Backend::temporary(),
    );
    for (host, transport) in [(2, Transport::Udp), (3, Transport::Udp), (4, Transport::Tcp)] {
        let allows_base_app = std::sync::Arc::new(|login_app, base_app| login_app == base_app);
        let config = bw_runtime::Config::new(server.public_key());
        let mut client =
            Connection::new(Entities, bw_runtime::Config { transport, allows_base_app, ..config })
                .unwrap();
        let address = format!("127.0.0.{host}:{}", server.address().port());
        client.log_on(&address, host.to_string(), "").unwrap();
        run_until(&mut client, |it| it.world().player().is_some());
    }
}

/// The host here is a WebSocket library, as it would be a browser.
#[test]
fn a_hosted_session_asks_for_its_connections_by_url() {
    let server = spawn(Config::local(), Backend::temporary());
    let url = format!("ws://localhost:{}/arena", server.address().port());
    let config = bw_runtime::Config {
        transport: Transport::Hosted,
        ..bw_runtime::Config::new(server.public_key())
    };
    let mut session = Session::new(Entities, config);
    session.log_on(&url, "alice", "").unwrap();

    let mut asked = Vec::new();
    let mut connection = None;
    while session.world().player().is_none() {
        session.begin_frame(Duration::ZERO, Duration::ZERO);
        session.end_frame(&mut ()).unwrap();
        session.transmit(|output| match output {
            Output::Connect { link, name, base_app } => {
                asked.push((name.to_owned(), base_app));
                let stream = TcpStream::connect(server.address()).unwrap();
                connection = Some((link, tungstenite::client(name, stream).unwrap().0));
            }
            Output::Send { bytes, .. } => {
                connection.as_mut().unwrap().1.send(bytes.into()).unwrap()
            }
            Output::Close { .. } => connection = None,
            other => panic!("{other:?}"),
        });
        let (link, socket) = connection.as_mut().unwrap();
        session.receive(*link, &mut socket.read().unwrap().into_data().to_vec(), &mut ());
    }
    assert_eq!(asked, [(url.clone(), None), (url, Some(server.address()))]);
}
