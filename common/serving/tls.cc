#include "common/serving/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <ctime>

#include "common/files.h"
#include "common/serving/metrics.h"
#include "common/serving/tls_context.h"
#include "common/status.h"

namespace tagbank {
namespace {

constexpr size_t kMaxPemBytes = 16 << 20;

absl::Status Unusable(const std::string& file, std::string_view cause) {
  ERR_clear_error();
  RETURN_IF_ERROR(ReadFile(file, kMaxPemBytes).status());
  return Invalid(file, " ", cause);
}

absl::StatusOr<TlsContext> Load(const TlsFiles& files) {
  TlsContext owner(SSL_CTX_new(TLS_method()), &SSL_CTX_free);
  SSL_CTX* context = owner.get();
  if (!files.ca.empty() && SSL_CTX_load_verify_file(context, files.ca.c_str()) != 1) {
    return Unusable(files.ca, "holds no PEM certificate");
  }
  if (files.cert.empty()) return owner;
  // OpenSSL would ask the terminal for a password.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(context, files.cert.c_str()) != 1) {
    return Unusable(files.cert, "holds no usable PEM certificate");
  }
  if (SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return Unusable(files.key, "is not the unencrypted PEM key of " + files.cert);
  }
  return owner;
}

}  // namespace

absl::Status CheckTls(const TlsFiles& files, const std::string& use) {
  if (files.cert.empty() && files.ca.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const TlsContext context, Load(files));
  if (files.cert.empty()) return absl::OkStatus();
  std::tm expiry = {};
  ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(context.get())), &expiry);
  const std::time_t end = timegm(&expiry);
  Gauges("tagbank_certificate_expiry_seconds", "When a certificate expires, in Unix time.")
      .Add({{"use", use}})
      .Set(static_cast<double>(end));
  return end > std::time(nullptr) ? absl::OkStatus() : Invalid(files.cert, " has expired");
}

absl::StatusOr<TlsContext> ServerContext(const TlsFiles& files) {
  ASSIGN_OR_RETURN(TlsContext owner, Load(files));
  SSL_CTX* context = owner.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // A resumed session would outlive the authority that admitted it.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  if (!files.ca.empty()) {
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    // Browsers choose among their certificates by these names.
    SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(files.ca.c_str()));
  }
  return owner;
}

}  // namespace tagbank
