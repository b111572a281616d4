"""The key and the address of the model. They are read only once a model has been switched on."""

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from thence.pipeline.settings import Settings


class Account(BaseSettings):
    """A provider's `…_API_KEY` and `…_BASE_URL`, from the environment or a `.env` file."""

    model_config = SettingsConfigDict(
        env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True
    )

    api_key: SecretStr = SecretStr("")
    base_url: str | None = None

    @property
    def key(self) -> str:
        return self.api_key.get_secret_value().strip()

    @property
    def variables(self) -> dict[str, str]:
        """For a process that does not share this one's `.env`."""
        given = {"API_KEY": self.key, "BASE_URL": self.base_url}
        return {self._variable(name): value for name, value in given.items() if value}

    @property
    def problem(self) -> str | None:
        """Why no call can be made with it."""
        if not (self.key.isascii() and self.key.isprintable()):
            return f"{self._variable('API_KEY')} holds characters that no key has"
        if self.base_url and not self.base_url.lower().startswith(("http://", "https://")):
            return f"{self._variable('BASE_URL')} must start with http:// or https://"
        return None

    def _variable(self, name: str) -> str:
        return self.model_config["env_prefix"] + name


class AnthropicAccount(Account):
    model_config = SettingsConfigDict(env_prefix="ANTHROPIC_")

    @property
    def problem(self) -> str | None:
        if not self.key:
            return "THENCE_REASONER is claude, but the workers have no ANTHROPIC_API_KEY"
        return super().problem


class OpenAIAccount(Account):
    """A server of one's own needs no key."""

    model_config = SettingsConfigDict(env_prefix="OPENAI_")

    @property
    def problem(self) -> str | None:
        if not (self.key or self.base_url):
            return "THENCE_REASONER is openai, but there is no OPENAI_API_KEY or OPENAI_BASE_URL"
        return super().problem


def account_for(settings: Settings) -> Account:
    return AnthropicAccount() if settings.reasoner == "claude" else OpenAIAccount()
