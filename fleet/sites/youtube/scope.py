"""Where a puppet may go on the site, and which of its requests leave in lock-step."""

import re

from fleet.sites.base import KeyRequest, Scope

_SITE = r"https://www\.youtube\.com"
_API = _SITE + "/youtubei/v1"
_ANY_API = r"https://[^/]+/youtubei/v\d+"
_GOOGLE = r"google(\.\w+){1,2}"
# From www.google.com/supported_domains. Signing in passes through the visitor's own country's.
_COUNTRIES = re.findall(
    r"\S+",
    """
    ad ae com.af com.ag al am co.ao com.ar as at com.au az ba com.bd be bf bg com.bh bi bj com.bn com.bo com.br bs
    bt co.bw by com.bz ca cat cd cf cg ch ci co.ck cl cm cn com.co co.cr com.cu cv com.cy cz de dj dk dm com.do dz
    com.ec ee com.eg es com.et fi com.fj fm fr ga ge gg com.gh com.gi gl gm gr com.gt gy com.hk hn hr ht hu co.id ie
    co.il im co.in iq is it je com.jm jo co.jp co.ke com.kh ki kg co.kr com.kw kz la com.lb li lk co.ls lt lu lv
    com.ly co.ma md me mg mk ml com.mm mn com.mt mu mv mw com.mx com.my co.mz com.na com.ng com.ni ne nl no com.np
    nr nu co.nz com.om com.pa com.pe com.pg com.ph com.pk pl pn com.pr ps pt com.py com.qa ro rs ru rw com.sa com.sb
    sc se com.sg sh si sk com.sl sn so sm sr st com.sv td tg co.th com.tj tl tm tn to com.tr tt com.tw co.tz com.ua
    co.ug co.uk com.uy co.uz com.vc co.ve co.vi com.vn vu ws co.za co.zm co.zw
    """,
)

SCOPE = Scope(
    hosts=("www.youtube.com", "s.youtube.com", "consent.youtube.com", "i.ytimg.com"),
    # Adverts are part of what a viewer gets, and a player that cannot load them reports an ad blocker.
    wildcards=(
        "*.googlevideo.com",
        "*.youtube.com",
        "*.ytimg.com",
        "*.ggpht.com",
        "*.google.com",
        "*.gstatic.com",
        "*.googleapis.com",
        "*.googleusercontent.com",
        "*.doubleclick.net",
        "*.googlesyndication.com",
        "*.recaptcha.net",
        *(f"*.google.{country}" for country in _COUNTRIES),
    ),
    forbidden=(
        rf"^\w+ {_ANY_API}/(like|subscription|comment|flag|ypc|channel|upload|share)/",
        rf"^\w+ {_ANY_API}/(playlist/(create|delete)|browse/edit_playlist|live_chat/send_)",
        rf"^\w+ {_ANY_API}/notification/(add_|modify_|remove_)",
        rf"^\w+ https://(pay|payments|play)\.{_GOOGLE}/(gp|payments|store)/",
        r"^\w+ https://(studio|upload)\.youtube\.com/",
        rf"^\w+ https://accounts\.{_GOOGLE}/([^?]*/)?(?i:signup|newaccount)",
        # A click on an advert costs its buyer money.
        r"^\w+ https://[^/]+/(pagead/aclk|aclk|pcs/click)\b",
    ),
    private=(
        rf"^\w+ https://(accounts|myaccount|gds)\.({_GOOGLE}|youtube\.com)/",
        r"^\w+ https://[^/]+\.youtube\.com/signin\b",
    ),
    media=(
        r"^\w+ https://[^/]+\.googlevideo\.com/",
        # A list's thumbnails are kept, for those who label the videos.
        r"^GET https://[^/]+\.(ytimg|ggpht|googleusercontent)\.com/(?!vi(_webp)?/[\w-]{11}/(hq|mq)?default\b)",
        # The site's own program is some 10 MB, and the same for everyone.
        rf"^GET {_SITE}/s/",
    ),
)

# Continuations match too, and so are journalled as follow-ups.
LOAD = KeyRequest(rf"^(GET {_SITE}/watch\?|POST {_API}/next(\?|$))")
# Which of the three a click causes differs between visitors; a click whose link is gone becomes a load.
CLICK = KeyRequest(rf"^(GET {_SITE}/watch\?|POST {_API}/(next|player|get_watch)(\?|$))")

HOME = KeyRequest(rf"^GET {_SITE}/(\?|$)")
SEARCH = KeyRequest(rf"^(GET {_SITE}/results\?|POST {_API}/search(\?|$))")
GIVE_FEEDBACK = KeyRequest(rf"^POST {_API}/feedback(\?|$)")

_WALL = rf"{_SITE}/das_captcha|https://www\.google\.com/sorry/|https://consent\.youtube\.com/[a-z]?(\?|$)"
FEED_PAGE = re.compile(rf"{_SITE}/(results)?(\?|$)|{_WALL}")
MORE_OF_FEED = re.compile(rf"{_API}/(browse|search)(\?|$)")
WATCH_DATA = re.compile(rf"{_SITE}/watch\?|{_API}/(next|player|get_watch)(\?|$)|{_WALL}")
# Where Google sends an account that it has disabled or shut out of YouTube, in any language.
ON_HOLD_PAGE = re.compile(
    rf"https://accounts\.{_GOOGLE}/([^?]*/)?disabled\b|https://support\.google\.com/accounts/answer/(40039|40695)\b"
)
