"""Splits a header into words, each in one English spelling."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from unicodedata import combining, normalize

# Short forms and translations, under the words that they stand for.
_SPELLINGS = {
    "number": "# no num nr nbr numero nummer номер מספר 号",
    "stock": "stk lager מלאי",
    "stock number": "referencia referenz riferimento артикул 货号 编号 貨號 編號 品番",
    "certificate": "cert certi certif certificat certificado certificato zertifikat сертификат תעודה 证书 證書",
    "shape": "forme forma form formato vorm sekil форма צורה 形状 形狀 シェイプ",
    "carat": "carats ct cts crt crts karat karaat quilate quilates carati carato карат караты קראט 克拉 カラット",
    "weight": "wt wgt wght poids peso gewicht agirlik вес масса משקל 重量 石重",
    "color": "colour colours colors couleur colore cor farbe kleur renk цвет צבע 颜色 顏色 カラー",
    "clarity": "purete pureza claridad purezza reinheit zuiverheid berraklik чистота ניקיון נקיון 净度 淨度 クラリティ",
    "cut": "taille talla corte taglio schliff lapidacao slijpvorm kesim огранка חיתוך 切工 カット",
    "polish": "poli polissage pulido politur lucidatura polimento полировка ליטוש 抛光 拋光",
    "symmetry": "symetrie simetria symmetrie simmetria симметрия סימטריה 对称 對稱",
    "fluorescence": "fluor flour fluro fluo flo flr flu fluorescencia fluoreszenz флуоресценция 荧光 螢光 蛍光",
    "measurements": "measurement mesures medidas masse abmessungen misure размеры מידות 尺寸",
    "length": "longueur largo lange lunghezza длина",
    "width": "largeur ancho breite larghezza ширина",
    "height": "hauteur altura hohe altezza высота",
    "depth": "dpth dpt profondeur profundidad tiefe profondita глубина 全深",
    "table": "tabla tafel tavola площадка 台宽",
    "lab": "laboratory laboratoire laboratorio labor labo лаборатория מעבדה",
    "type": "typ tipo тип סוג 类型",
    "origin": "origine origen origem herkunft происхождение",
    "treatment": "treatments treat trt traitement tratamiento tratamento trattamento behandlung облагораживание 处理",
    "enhancement": "enhancements enh",
    "synthetic": "synth syn",
    "pieces": "stuck stuks piezas pezzi шт",
    "quantity": "qty quantite cantidad quantita quantidade menge anzahl количество כמות 数量",
    "supplier": "vendor seller fournisseur proveedor fornitore lieferant поставщик ספק 供应商",
    "currency": "ccy curr devise moneda valuta wahrung валюта",
    "date": "datum fecha дата תאריך 日期",
    "intensity": "int intens",
    "%": "percent percentage pct perc",
    "price": "prices prc prix precio prezzo preco preis prijs fiyat цена מחיר 价格 價格 価格 售价",
    "price per carat": "ppc 单价 單價 単価",
    "total": "tot ttl totale gesamt totaal toplam итого всего סהכ",
    "total price": "gesamtpreis totaalprijs 总价 總價 总额",
    "amount": "amt montant importe importo betrag bedrag сумма стоимость סכום 金额 金額",
    "value": "val valeur valor valore wert",
    "discount": "disc dis dsc discounts remise descuento sconto rabatt скидка הנחה 折扣 退点",
    "net": "netto neto nett",
    "rap": "rapaport rappaport rapp rapa rapo",
    "per": "/ par por pro за",
    "per carat": "לקראט",
}
# A slip of one letter turns a price into a list price, so only these long, distinct words may be misspelt.
_MAY_BE_MISSPELT = ("fluorescence", "measurements", "symmetry", "clarity", "treatment", "certificate")
_CAPITAL_WITHIN = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[%$/?#]")


def _plain(text: str) -> str:
    return "".join(letter for letter in normalize("NFKD", text) if not combining(letter)).casefold()


_STANDARD = {_plain(other): tuple(word.split()) for word, others in _SPELLINGS.items() for other in others.split()}
# Chinese and Japanese have no spaces, so their words are found wherever they stand.
_UNSPACED = re.compile("|".join(sorted((word for word in _STANDARD if word >= "\u3040"), key=len, reverse=True)))


def header_key(header: str) -> str:
    """A header without its case, spaces and punctuation."""
    return re.sub(r"[^\w%$/?]|_", "", normalize("NFKC", header).lower())


def tokens(header: str) -> list[str]:
    spaced = _CAPITAL_WITHIN.sub(" ", normalize("NFKC", header)).replace('"', "").replace("״", "")
    return _TOKEN.findall(_UNSPACED.sub(r" \g<0> ", _plain(spaced)))


class Vocabulary:
    """Knows enough words to part those that are run together, as in FANCYCOLORINTENSITY."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._known = {token for phrase in (*phrases, *_SPELLINGS) for token in tokens(phrase)} | _STANDARD.keys()

    def words(self, header: str) -> frozenset[str]:
        parts = (part for token in tokens(header) for part in self._parts(token) or [_corrected(token)])
        words = {word for part in parts for word in _STANDARD.get(part, (part,))}
        # RapNet is an exchange, and its price is the seller's own. Rap is the list.
        is_exchange = "rapnet" in header_key(header)
        return frozenset(words - {"rap", "net"} | {"rapnet"} if is_exchange else words)

    def _parts(self, token: str, most: int = 4) -> list[str] | None:
        if token in self._known:
            return [token]
        for end in range(len(token) - 2, 1, -1) if most > 1 else ():
            if token[:end] in self._known and (rest := self._parts(token[end:], most - 1)):
                return [token[:end], *rest]
        return None


def _corrected(token: str) -> str:
    similar = [word for word in _MAY_BE_MISSPELT if word[0] == token[0] and abs(len(word) - len(token)) <= 2]
    return next(iter(get_close_matches(token, similar, n=1, cutoff=0.8)), token)
