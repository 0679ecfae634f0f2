"""Makes the shop's tables, and fills its shelves. The arguments are the words in the titles."""

import shutil
import sys
from pathlib import Path

import django
import oscar
from django.apps import apps
from django.conf import settings
from django.core.management import call_command

django.setup()
call_command("migrate", run_syncdb=True, verbosity=0)
settings.MEDIA_ROOT.mkdir()
shutil.copy(Path(oscar.__file__).with_name("static") / "oscar/img/image_not_found.jpg", settings.MEDIA_ROOT)


def add(model, **fields):
    return apps.get_model(model).objects.create(**fields)


books, partner, words = add("catalogue.ProductClass", name="Books"), add("partner.Partner", name="Own"), sys.argv[1:]
for number in range(1, 4 * len(words) + 1):
    title = f"{words[number % len(words)]} & {words[number // 3 % len(words)]} {number}"
    book = add("catalogue.Product", product_class=books, title=title)
    price = number * 37 % 101 + 0.5
    add("partner.StockRecord", product=book, partner=partner, partner_sku=number, price=price, num_in_stock=99)
