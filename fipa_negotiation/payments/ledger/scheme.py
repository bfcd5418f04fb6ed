"""The local ledger as x402 sees it from the payer's side and from the payee's."""

import secrets
import time
from collections.abc import Mapping
from pathlib import Path

from fipa_negotiation.authority import files
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.payments.ledger.transfer import NETWORK, SCHEME, Transfer, address_of
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.wire import VERSION, Json, dump

with needs_extra("x402", "paying by x402"):
    from x402.interfaces import PaymentFlowConfig
    from x402.schemas import AssetAmount, PaymentRequirements, Price, SupportedKind


class LedgerWallet:
    """Signs payments on the local ledger with a key from `keys new`. Register it with an x402 client."""

    scheme, network = SCHEME, NETWORK

    def __init__(self, key: str | Path) -> None:
        self._key = files.read_key(Path(key))
        self.address = address_of(self._key.public)

    def create_payment_payload(self, requirements: PaymentRequirements) -> Json:
        # A deal is paid by one payment however late, so that one must not expire.
        deal = requirements.extra.get("deal")
        transfer = Transfer(
            v=VERSION,
            network=requirements.network,
            payer=self.address,
            payee=requirements.pay_to,
            asset=requirements.asset,
            amount=requirements.amount,
            nonce=deal or secrets.token_hex(16),
            expires=None if deal else time.time() + requirements.max_timeout_seconds,
        )
        return {"transfer": sign(Typ.TRANSFER, dump(transfer), self._key)}


class LedgerPayee:
    scheme, default_asset_transfer_method = SCHEME, "default"

    @property
    def payment_flows(self) -> Mapping[str, PaymentFlowConfig]:
        return {"default": {"supported": ("authorization",), "default": "authorization"}}

    def parse_price(self, price: Price, network: str) -> AssetAmount:
        assert isinstance(price, AssetAmount)
        return price

    def enhance_payment_requirements(
        self, requirements: PaymentRequirements, supported_kind: SupportedKind, extensions: list[str]
    ) -> PaymentRequirements:
        return requirements
