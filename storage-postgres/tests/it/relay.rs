//! A network between the pool and the server that fails at a chosen moment.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

#[derive(Clone, Copy)]
pub enum Trouble {
    /// The message does not reach the server.
    Lose,
    /// It does, and its answer is lost.
    LoseAnswer,
    /// It is held back, and arrives just ahead of the next save that meets no trouble.
    Delay,
    /// It is taken for a request for TLS, and declined.
    NoTls,
}

#[derive(Default)]
struct Plan {
    trouble: Option<(Trouble, &'static str)>,
    delayed: Option<(TcpStream, Vec<u8>)>,
}

pub struct Relay {
    pub url: String,
    plan: Arc<Mutex<Plan>>,
}

impl Relay {
    pub fn to(url: &str) -> Self {
        let server = url.split(['@', '/']).nth(3).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            url: url.replace(&server, &listener.local_addr().unwrap().to_string()),
            plan: Arc::default(),
        };
        let plan = relay.plan.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, plan) = (TcpStream::connect(&server).unwrap(), plan.clone());
                thread::spawn(move || carry(client, server, &plan));
            }
        });
        relay
    }

    /// Strikes the next message from the pool that has `word` in it.
    pub fn cause(&self, trouble: Trouble, word: &'static str) {
        self.plan.lock().unwrap().trouble = Some((trouble, word));
    }
}

fn carry(mut client: TcpStream, mut server: TcpStream, plan: &Mutex<Plan>) -> io::Result<()> {
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut from, mut to) = (server.try_clone()?, client.try_clone()?);
    let muted = Arc::new(AtomicBool::new(false));
    let answers = thread::spawn({
        let muted = muted.clone();
        move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = from.read(&mut buffer) {
                if !muted.load(Ordering::SeqCst) {
                    let _ = to.write_all(&buffer[..length]);
                }
            }
        }
    });
    let mut buffer = [0; 1 << 16];
    loop {
        let length = client.read(&mut buffer)?;
        let sent = &buffer[..length];
        let has = |word: &str| String::from_utf8_lossy(sent).contains(word);
        let mut plan = plan.lock().unwrap();
        let calm = plan.trouble.is_none();
        if let Some((mut held, message)) = plan.delayed.take_if(|_| calm && has("gold")) {
            held.write_all(&message)?;
            thread::sleep(Duration::from_millis(100));
        }
        let trouble = plan.trouble.take_if(|(_, word)| has(word));
        match trouble.map(|(trouble, _)| trouble) {
            None if !sent.is_empty() => server.write_all(sent)?,
            None | Some(Trouble::Lose) => break,
            Some(Trouble::NoTls) => client.write_all(b"N")?,
            Some(Trouble::Delay) => {
                plan.delayed = Some((server, sent.to_vec()));
                return client.shutdown(Shutdown::Both);
            }
            Some(Trouble::LoseAnswer) => {
                // The server hangs up once it has committed. Only then does the pool hear of it.
                muted.store(true, Ordering::SeqCst);
                server.write_all(sent)?;
                break;
            }
        }
    }
    server.shutdown(Shutdown::Write)?;
    let _ = answers.join();
    client.shutdown(Shutdown::Both)
}
