//! A certificate authority that no machine trusts, as a hospital's own is.

use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

pub struct PrivateCa {
    pub authority_pem: String,
    /// The authority has signed this for loopback.
    pub certificate: Certificate,
    pub key: KeyPair,
}

impl PrivateCa {
    pub fn generate() -> Self {
        let mut authority = CertificateParams::new([]).unwrap();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "test CA");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();

        let key = KeyPair::generate().unwrap();
        let loopback = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        let certificate = loopback.signed_by(&key, &authority).unwrap();
        Self { authority_pem: authority.pem(), certificate, key }
    }
}
